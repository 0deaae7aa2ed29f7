//! One spelling for all of a repository's addresses.

use crate::git;

/// Hosts that serve SSH under a name of their own, each with the name that it has for HTTPS.
const SSH_HOSTS: [(&str, &str); 5] = [
    ("ssh.github.com", "github.com"),
    ("altssh.gitlab.com", "gitlab.com"),
    ("altssh.bitbucket.org", "bitbucket.org"),
    ("ssh.dev.azure.com", AZURE),
    ("vs-ssh.visualstudio.com", AZURE),
];
const AZURE: &str = "dev.azure.com";

/// A remote's URL as `host/path`, the same for SSH and HTTPS. `None` for a path on this machine.
pub fn of_url(url: &str) -> Option<String> {
    git::plain_address(url).map(|address| canonical(&address))
}

/// The one spelling of `host/path`. A path on this machine is left as it is.
pub fn canonical(address: &str) -> String {
    if address.is_empty() || address.starts_with('/') || address.get(1..2) == Some(":") {
        return address.to_owned();
    }
    let address = address.to_lowercase().replace("%20", " ");
    let mut parts: Vec<&str> = address.split('/').filter(|part| !part.is_empty()).collect();
    let written_host = parts.remove(0);
    let written_host = written_host.strip_prefix("www.").unwrap_or(written_host);
    let mut host = SSH_HOSTS.iter().find(|(ssh, _)| *ssh == written_host).map_or(written_host, |(_, https)| https);

    // Azure DevOps: `ORG.visualstudio.com/[DefaultCollection/]PROJECT/_git/REPO`,
    // `dev.azure.com/ORG/[PROJECT/]_git/REPO` and, over SSH, `v3/ORG/PROJECT/REPO`.
    if let Some(organisation) = host.strip_suffix(".visualstudio.com") {
        parts.retain(|part| *part != "defaultcollection");
        parts.insert(0, organisation);
        host = AZURE;
    }
    if host == AZURE {
        parts = match parts[..] {
            ["v3", organisation, project, repository] | [organisation, project, "_git" | "_ssh", repository] => {
                vec![organisation, project, repository]
            }
            [organisation, "_git" | "_ssh", repository] => vec![organisation, repository, repository],
            _ => parts,
        };
    }
    // Bitbucket Server: `[CONTEXT/]scm/PROJECT/REPO` over HTTPS, and `PROJECT/REPO` over SSH.
    if let ["scm", project, repository] | [_, "scm", project, repository] = parts[..]
        && !host.contains("gitlab")
        && host != AZURE
    {
        parts = vec![project, repository];
    }
    parts.insert(0, host);
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_gives_one_address() {
        let repositories: [(&str, &[&str]); 4] = [
            ("github.com/acme/shop", &["git@github.com:Acme/Shop.git", "ssh://git@ssh.github.com:443/acme/shop"]),
            (
                "dev.azure.com/acme/web apps/shop",
                &[
                    "git@ssh.dev.azure.com:v3/acme/Web%20Apps/shop",
                    "https://acme@dev.azure.com/acme/Web%20Apps/_git/shop",
                    "https://acme.visualstudio.com/DefaultCollection/Web%20Apps/_git/shop",
                    "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Apps/shop",
                ],
            ),
            ("dev.azure.com/acme/shop/shop", &["https://dev.azure.com/acme/_git/shop"]),
            (
                "git.example.com/web/shop",
                &[
                    "ssh://git@git.example.com:7999/web/shop.git",
                    "https://git.example.com/scm/WEB/shop.git",
                    "https://git.example.com/bitbucket/scm/web/shop.git",
                ],
            ),
        ];
        for (address, urls) in repositories {
            assert_eq!(canonical(address), address);
            for url in urls {
                assert_eq!(of_url(url).as_deref(), Some(address), "{url}");
            }
        }
        assert_eq!(canonical("gitlab.com/acme/scm/tools/shop"), "gitlab.com/acme/scm/tools/shop");
    }
}
