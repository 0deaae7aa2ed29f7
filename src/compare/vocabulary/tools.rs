//! Named things of which a project picks one for a job.

pub const TOOLS: &str = "
install manager dependency: npm yarn pnpm bun
install manager dependency: pip poetry uv pipenv conda pdm Hatch pip-tools rye
build: maven gradle sbt bazel buck2 Buck Pants Ant cmake meson Make/makefile Ninja scons autotools msbuild Just/justfile
dependency manager: conan vcpkg cocoapods carthage spm/swiftpm
monorepo workspace: nx turborepo lerna Rush bazel
toolchain version: asdf mise nvm volta fnm pyenv rbenv rvm nix
runtime: Node/nodejs/node.js deno bun
compiler toolchain: gcc clang msvc iar keil
compiler backend: llvm cranelift
transpile: babel swc tsc esbuild
library: glibc musl newlib picolibc
allocator memory: jemalloc mimalloc tcmalloc
async runtime: tokio async-std smol
database storage: postgres/postgresql mysql mariadb sqlite mongodb/mongo dynamodb cockroachdb firestore Oracle
  cassandra scylladb sql-server/mssql Spanner couchdb Realm core-data rocksdb leveldb lmdb
warehouse analytics: Snowflake bigquery redshift clickhouse databricks duckdb Athena trino Druid
cache: redis memcached valkey hazelcast Varnish
search: elasticsearch opensearch solr algolia meilisearch typesense lucene tantivy lunr pagefind
vector embedding: pinecone weaviate qdrant milvus pgvector faiss Chroma
queue broker message event: kafka rabbitmq sqs nats pubsub/pub-sub Pulsar kinesis activemq zeromq redpanda redis
job background queue: Celery rq sidekiq bullmq dramatiq resque oban hangfire Quartz
pipeline orchestrate schedule workflow: airflow dagster prefect luigi Temporal kubeflow metaflow flyte
process stream batch: Spark flink Beam dask Ray hadoop
dataframe: pandas polars
table lake: Iceberg Delta hudi
dashboard report: Looker Tableau metabase Superset power-bi redash
orm query database: prisma drizzle typeorm sequelize knex kysely sqlalchemy diesel sqlx gorm sqlc hibernate jooq
  mybatis dapper entity-framework/ef-core seaorm peewee mongoose
migration schema: flyway liquibase alembic Goose dbmate Atlas
test runner: jest vitest mocha jasmine ava Karma
test runner: pytest unittest Nose
test runner: rspec minitest
test runner: junit testng spock kotest xunit nunit mstest
test runner: googletest/gtest catch2 doctest cpputest
test e2e browser: cypress playwright selenium puppeteer webdriverio testcafe detox appium Maestro Espresso
test load: k6 jmeter gatling Locust Artillery
coverage: istanbul/nyc c8 codecov coveralls jacoco tarpaulin
bundle build: webpack vite rollup esbuild Parcel turbopack rspack browserify Metro tsup
lint: eslint biome oxlint tslint jshint
lint: flake8 ruff pylint
format: Prettier biome dprint
format: Black ruff yapf autopep8
type check: mypy pyright pyre
hook: Husky lefthook pre-commit overcommit
dependency update: dependabot Renovate
component frontend ui: react vue svelte angular Solid/solidjs preact Ember jquery htmx Lit
frontend site: next.js/nextjs Remix nuxt sveltekit astro gatsby
mobile: Flutter react-native xamarin Ionic Capacitor cordova maui
desktop: Electron tauri qt gtk wpf winforms
ui screen: swiftui uikit appkit
state: redux zustand mobx jotai Recoil pinia vuex xstate riverpod
fetch query: swr react-query/tanstack-query Apollo urql Relay
form: formik react-hook-form
css style: tailwind Bootstrap sass/scss styled-components Emotion css-modules Less vanilla-extract
component ui: mui/material-ui chakra antd/ant-design mantine Radix shadcn
chart: d3 recharts chart.js highcharts echarts plotly matplotlib
map: mapbox maplibre Leaflet google-maps openlayers
date: Moment/moment.js dayjs/day.js date-fns luxon
inject: Dagger Hilt koin guice
image load: Glide Coil picasso Fresco
image thumbnail: imagemagick libvips/vips Pillow Sharp
documentation site: docusaurus mkdocs Sphinx hugo jekyll mdbook vitepress gitbook doxygen eleventy
documentation markup: markdown asciidoc restructuredtext/rst latex
wiki documentation: Confluence Notion google-docs
translation: crowdin lokalise transifex weblate
api server backend: flask fastapi django Express fastify koa hono nestjs Rails sinatra axum actix/actix-web Rocket gin
  Echo Fiber chi Spring quarkus micronaut ktor laravel symfony Phoenix
server: gunicorn uvicorn uwsgi Puma Unicorn tomcat jetty
proxy server ingress: nginx Apache haproxy Envoy traefik caddy Kong
mesh: istio linkerd Consul
http client request: axios Fetch ky Got superagent
http client request: Requests httpx aiohttp urllib3 reqwest ureq okhttp Retrofit alamofire urlsession
api protocol: Rest graphql grpc trpc Soap json-rpc Thrift
protocol transport: websocket sse/server-sent long-polling mqtt coap amqp webrtc
protocol transport: tcp udp quic
bus: i2c spi uart usb rs-485 modbus
radio wireless: bluetooth/ble wifi/wi-fi zigbee lora/lorawan lte
rtos firmware: freertos Zephyr threadx nuttx bare-metal Embassy rtic
filesystem: ext4 xfs zfs btrfs littlefs spiffs fatfs
architecture: x86/x86_64/amd64/x86-64 arm/arm64/aarch64 risc-v
game engine: Unity Unreal godot Bevy
graphic render: vulkan opengl Metal directx/direct3d webgpu/wgpu webgl
physics: box2d physx havok Jolt Rapier
audio: fmod wwise openal
train model: pytorch/torch tensorflow jax keras
model: xgboost lightgbm catboost
optimizer: adam adamw sgd rmsprop adafactor
precision: fp32/float32 fp16/float16 bf16/bfloat16 int8 fp64/float64
experiment track: mlflow wandb Neptune tensorboard Comet
model provider: openai/gpt-4 anthropic/claude gemini llama mistral
deploy host: heroku vercel netlify fly.io Railway cloudflare Render github-pages
cloud provider host: aws gcp/google-cloud azure hetzner digitalocean linode ovh on-premises/on-prem
container orchestrate: kubernetes/k8s Nomad ecs Swarm fargate cloud-run
container: docker podman containerd buildah kaniko
image distribution: Alpine debian ubuntu distroless centos rhel fedora bottlerocket nixos
manifest: Helm kustomize jsonnet
deploy gitops: argocd/argo Flux spinnaker
storage bucket object: s3 gcs minio r2 azure-blob ceph
cdn: cloudfront cloudflare fastly akamai
ci pipeline: jenkins circleci travis buildkite github-actions/Actions gitlab-ci teamcity Drone bitrise Bamboo
repository host: github gitlab bitbucket gitea gerrit
version control: mercurial subversion/svn perforce
infrastructure provision: terraform pulumi cloudformation cdk opentofu Bicep crossplane
provision configuration: ansible Chef Puppet Salt/saltstack
secret: Vault sops Doppler secrets-manager 1password
metric monitor: prometheus datadog new-relic influxdb Graphite cloudwatch victoriametrics nagios zabbix statsd
log: loki splunk elasticsearch graylog papertrail cloudwatch datadog
log: winston pino bunyan log4j logback zap zerolog logrus slog serilog nlog structlog loguru
trace: jaeger zipkin Tempo Honeycomb opentelemetry/otel x-ray
error crash report: sentry rollbar bugsnag crashlytics airbrake honeybadger
on-call alert: pagerduty opsgenie victorops
ticket issue track: jira Linear trello Asana youtrack github-issues
chat: Slack Teams Discord mattermost zulip
design: figma Sketch penpot
analytics: mixpanel Amplitude posthog Plausible matomo google-analytics
toggle: launchdarkly Unleash flagsmith statsig optimizely
login authentication provider: auth0 Clerk cognito okta keycloak nextauth firebase-auth
mail provider: sendgrid Resend mailgun postmark ses mailchimp
sms: twilio vonage messagebird
payment provider billing: Stripe paypal adyen Paddle braintree Square mollie chargebee
content: contentful Sanity strapi wordpress drupal
validate schema: zod yup joi valibot ajv pydantic marshmallow
argument cli: clap structopt argparse Click typer cobra yargs Commander
error: anyhow thiserror snafu eyre
tls: openssl rustls boringssl mbedtls wolfssl
hash password: bcrypt argon2/argon2id scrypt pbkdf2
hash checksum: md5 sha1/sha-1 sha256/sha-256 sha512/sha-512 blake3 crc32 xxhash
sign key: hs256 rs256 es256 eddsa/ed25519 rsa ecdsa
compress: gzip brotli zstd/zstandard lz4 Snappy xz bzip2
serialize format: json yaml toml xml protobuf/protocol-buffers avro messagepack/msgpack cbor csv tsv parquet orc ini
  flatbuffers bincode Pickle
image format: png jpeg/jpg webp avif svg gif
video codec: h.264/h264 h.265/hevc vp9 av1
audio codec: mp3 aac Opus ogg/vorbis flac wav
encode: utf-8/utf8 utf-16 latin-1 ascii
identifier key: uuid/uuidv4 uuidv7 ulid auto-increment/autoincrement/bigserial cuid nanoid
module: esm/es-modules commonjs/cjs umd
language: english/ingles spanish/espanol german french portuguese japanese chinese italian
spell: british american
language: javascript/js typescript/ts python rust golang/Go java kotlin ruby Swift objective-c c++ c# C php scala elixir
  lua zig Dart perl haskell bash
license: mit apache-2.0/Apache gpl/gplv3 agpl lgpl bsd mpl
version release: semver/semantic-versioning calver/calendar-versioning
day: monday/lunes tuesday/martes wednesday/miercoles thursday/jueves friday/viernes saturday/sabado sunday/domingo
month: january february March april june july august september october november december
currency: usd/dollar eur/euro gbp jpy/yen
method: Get Post Put Patch";
