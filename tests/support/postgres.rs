//! A real PostgreSQL of the test's own, on loopback, with passwords and TLS.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::sandbox::{Run, eventually, free_port};

pub const PASSWORD: &str = "tr0ub4dor";

pub struct Postgres {
    server: Child,
    pub folder: tempfile::TempDir,
    pub port: u16,
}

/// PostgreSQL refuses to run as root, and Debian keeps it off the path.
fn command(name: &str, folder: &tempfile::TempDir) -> Command {
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin").join(name));
    let mut command = Command::new(debian.filter(|path| path.exists()).max().unwrap_or(PathBuf::from(name)));
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(folder.path(), Some(65534), None).unwrap();
        command.uid(65534).gid(65534);
    }
    command.current_dir(folder.path());
    command
}

impl Postgres {
    pub fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let prepare = format!(
            "echo {PASSWORD} > password; key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes'
             openssl req -x509 $key -keyout ca.key -out ca.crt -subj /CN=test
             openssl req -x509 $key -keyout server.key -out server.crt -subj /CN=localhost -CA ca.crt -CAkey ca.key \
                 -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth
             chmod 600 server.key"
        );
        Run::of(command("sh", &folder).args(["-ec", &prepare]), b"").exits(0);
        Run::of(
            command("initdb", &folder)
                .args("-D data -U owner -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N".split(' ')),
            b"",
        )
        .exits(0);
        let options = format!(
            "-D data -p {port} -h 127.0.0.1 -c unix_socket_directories= -l -c ssl_cert_file=../server.crt -c ssl_key_file=../server.key"
        );
        let server = command("postgres", &folder).args(options.split(' ')).stderr(Stdio::null()).spawn().unwrap();
        let postgres = Self { server, folder, port };
        eventually(|| postgres::Client::connect(&postgres.url("owner"), postgres::NoTls).is_ok());
        postgres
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
