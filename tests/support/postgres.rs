//! A real PostgreSQL and PgBouncer of the test's own, on loopback, with passwords and TLS.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::sandbox::{Run, eventually, free_port, needs};

pub const PASSWORD: &str = "tr0ub4dor";

pub struct Postgres {
    server: Child,
    folder: tempfile::TempDir,
    pub port: u16,
}

/// Both refuse to run as root, and Debian keeps them off the path.
fn command(name: &str, folder: &tempfile::TempDir) -> Command {
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin").join(name));
    let places = debian.chain([PathBuf::from("/usr/sbin").join(name)]);
    let mut command = Command::new(places.filter(|path| path.exists()).max().unwrap_or(PathBuf::from(name)));
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(folder.path(), Some(65534), None).unwrap();
        command.uid(65534).gid(65534);
    }
    command.current_dir(folder.path());
    command
}

impl Postgres {
    /// Its certificate is for `localhost`, from the CA in `ca.crt`.
    pub fn start() -> Self {
        Self::with_certificate("-CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:localhost $leaf")
    }

    /// `options` are for `openssl req`. The role `certified` must show `client.crt` instead of a password.
    pub fn with_certificate(options: &str) -> Self {
        needs("PostgreSQL");
        let folder = tempfile::tempdir().unwrap();
        let port = free_port();
        let certificates = format!(
            "echo {PASSWORD} > password
             new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes'
             leaf='-addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth'
             $new -keyout ca.key -out ca.crt -subj /CN=test
             $new -keyout client.key -out client.crt -subj /CN=certified -CA ca.crt -CAkey ca.key $leaf
             $new -keyout server.key -out server.crt -subj /CN=localhost {options}
             chmod 600 server.key
             printf 'hostssl all certified all cert\\nhost all all all scram-sha-256\\n' > hba.conf"
        );
        Run::of(command("sh", &folder).args(["-ec", &certificates]), b"").exits(0);
        let new_cluster = "-D data -U owner -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N";
        Run::of(command("initdb", &folder).args(new_cluster.split(' ')), b"").exits(0);
        let options = format!(
            "-D data -p {port} -h 127.0.0.1 -c unix_socket_directories= -c hba_file=hba.conf -l \
             -c ssl_cert_file=../server.crt -c ssl_key_file=../server.key -c ssl_ca_file=../ca.crt"
        );
        let server = command("postgres", &folder).args(options.split(' ')).stderr(Stdio::null()).spawn().unwrap();
        let postgres = Self { server, folder, port };
        eventually(|| postgres::Client::connect(&postgres.url("owner"), postgres::NoTls).is_ok());
        postgres
    }

    /// A pooler in transaction mode, which wipes a connection's state after every transaction.
    pub fn pooler(&self) -> Pooler {
        let port = free_port();
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = users.txt\n\
             pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\nserver_reset_query_always = 1\n",
            self.port
        );
        std::fs::write(self.file("pgbouncer.ini"), settings).unwrap();
        std::fs::write(self.file("users.txt"), format!("\"owner\" \"{PASSWORD}\"\n")).unwrap();
        let process = command("pgbouncer", &self.folder).arg("pgbouncer.ini").stderr(Stdio::null()).spawn().unwrap();
        let pooler = Pooler { process, url: format!("postgres://owner:{PASSWORD}@127.0.0.1:{port}/postgres") };
        eventually(|| postgres::Client::connect(&pooler.url, postgres::NoTls).is_ok());
        pooler
    }

    /// The path of one of its certificates or keys.
    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().to_owned()
    }

    /// Runs statements as the owner.
    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.client().batch_execute(sql).unwrap();
    }

    pub fn add_logins(&self, roles: &[&str]) {
        for role in roles {
            self.run(&format!("CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'"));
        }
    }

    pub fn url(&self, role: &str) -> String {
        format!("postgres://{role}:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn client(&self) -> postgres::Client {
        postgres::Client::connect(&self.url("owner"), postgres::NoTls).unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.server),
            rustix::process::Signal::QUIT,
        );
        let _ = self.server.wait();
    }
}

pub struct Pooler {
    process: Child,
    pub url: String,
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
