//! The words that make a value innocent.

use super::words::{Words, words_of};

/// Names with a digit in them that say how a password is handled, or what it is for.
pub static TECHNICAL: Words = Words::new(
    "argon2 argon2i argon2d argon2id pbkdf2 sha1 sha2 sha3 sha224 sha256 sha384 sha512 md4 md5 blake2 blake2b blake3 \
     base32 base58 base62 base64 base64url b64 aes128 aes256 chacha20 poly1305 ed25519 x25519 curve25519 rsa2048 \
     rsa4096 hs256 hs384 hs512 rs256 rs512 es256 es384 ps256 secp256k1 secp256r1 x509 pkcs1 pkcs7 pkcs8 pkcs11 pkcs12 \
     utf8 utf16 utf8mb4 latin1 oauth1 oauth2 auth0 saml2 fido2 u2f 2fa wpa2 wpa3 ntlmv2 1password k8s k3s i18n l10n \
     a11y e2e b2b b2c p2p m2m ec2 s3 ipv4 ipv6 http2 log4j neo4j route53 python2 python3 sqlite3 psycopg2 boto3 win32 \
     x86 amd64 arm64 int32 int64 uint8 uint32 uint64 u8 u16 u32 u64 i32 i64 bytes32 uuid4 uuidv4 uuidv7 varchar2 crc32",
);

pub static UNITS: Words = Words::new(
    "s ms m h d k kb mb gb px em rem x st nd rd th am pm bit bits byte bytes char chars character characters digit \
     digits sec second seconds min mins minute minutes hour hours day days month months year years",
);

/// Words that fill the place of a password in schemas, forms, logs and documents.
pub static STAND_INS: Words = Words::new(
    "true false null none nil undefined empty blank unset yes off default optional required string text varchar char \
     bytes number integer boolean bool object array unknown never self this same other value input prompt stdin auto \
     random hidden secure sensitive secret private public plain plaintext cleartext bcrypt scrypt argon hash vault \
     keychain keyring include omit always strict basic bearer digest oauth error invalid wrong incorrect missing weak \
     strong medium valid success failure fail skip test testing demo foobar pass passwd pwd password passphrase token \
     user username email admin root guest postgres mysql changeit from with here name file passwort kennwort senha \
     wachtwoord parola haslo salasana adgangskode passord heslo lozinka sifre contrasena clave kwargs args await \
     async function lambda return then else hashed encrypted disabled enabled expired filtered option flag argument \
     write read text-only mandatory unchanged manual login reset policy field",
);

/// Words of messages, labels and instructions, which passphrases mostly do without.
pub static MESSAGE_WORDS: Words = Words::new(
    "be been not no must should cannot does your please enter see ask use set least only de du la le password \
     passwords passphrase secret token key required invalid optional string same characters from stored provided \
     vault env environment if incorrect wrong missing match short long leave choose needed",
);

/// Words that any sentence has, and many a passphrase.
pub static SMALL_WORDS: Words = Words::new(
    "a an the is are was may can will do has have to of for in on at by or it and with you this that new old too",
);

pub static PLACEHOLDER_WORDS: Words = Words::new(
    "example generate placeholder lorem changeme replaceme replace insert paste todo tbd fixme dummy fake mock \
     redacted masked removed omitted here xxx xxxx",
);

pub static FILE_TYPES: Words = Words::new(
    "pem key crt cer der pub p8 p12 pfx jks keystore gpg asc enc txt json yaml yml toml ini conf cfg env xml \
     properties md html js jsx ts tsx py rb rs go java kt cs php sh sql csv log png svg com org net io dev local",
);

/// The last words of the names of variables, settings and stored secrets.
static NAME_ENDINGS: Words = Words::new(
    "password passwords passwd passphrase pass pwd pw secret secrets token tokens key keys apikey credential \
     credentials creds auth tls cert hash value val var env input field param arg str string text name id ref data \
     config file path bytes buf btn button label form error identifier v",
);

pub fn ends_like_a_name(value: &str) -> bool {
    words_of(value).last().is_some_and(|word| NAME_ENDINGS.has(word))
}
