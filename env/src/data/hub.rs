//! Files of a model on the Hugging Face hub, kept in the cache that its Python client uses.

use std::fs;
use std::path::{Path, PathBuf};

use ureq::http::Method;

use super::download::{sha256_hex, write_atomically};
use super::http::{Client, header};
use crate::error::DataError;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const MAX_BYTES: u64 = 512 << 20;

/// A model hub, with its cache.
#[derive(Clone)]
pub struct Hub {
    /// Its URL.
    pub(crate) endpoint: String,
    /// The folder of `models--OWNER--NAME` folders.
    pub cache: PathBuf,
    /// Whether only the cache may be read.
    pub offline: bool,
    token: Option<String>,
}

/// One revision of a model's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// The folder that holds them.
    pub folder: PathBuf,
    /// The commit.
    pub revision: String,
}

impl Hub {
    /// As `HF_ENDPOINT`, `HF_HUB_CACHE`, `HF_HOME`, `XDG_CACHE_HOME`, `HF_HUB_OFFLINE`, `HF_TOKEN` and `HF_TOKEN_PATH` say.
    pub fn from_env() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let folder = |name| {
            variable(name).map(|path| PathBuf::from(shellexpand::full(&path).as_deref().unwrap_or(&path)))
        };
        let user_cache =
            folder("XDG_CACHE_HOME").unwrap_or(std::env::home_dir().unwrap_or_default().join(".cache"));
        let home = folder("HF_HOME").unwrap_or(user_cache.join("huggingface"));
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        let saved_token = || fs::read_to_string(folder("HF_TOKEN_PATH").unwrap_or(home.join("token"))).ok();
        let token = variable("HF_TOKEN").or_else(saved_token).map(|token| token.trim().to_owned());
        let withholds_token = variable("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some_and(is_true);
        Self {
            token: token.filter(|token| !token.is_empty() && !withholds_token),
            endpoint: variable("HF_ENDPOINT").unwrap_or(DEFAULT_ENDPOINT.to_owned()),
            cache: folder("HF_HUB_CACHE").unwrap_or(home.join("hub")),
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_true),
        }
    }

    /// The `files` of the model `OWNER/NAME`, each of at most 512 MiB, at a `commit` or else on its main branch.
    ///
    /// Once the cache has them, the hub is not asked again, so a model never changes under its user.
    pub fn snapshot(&self, model: &str, commit: Option<&str>, files: &[&str]) -> Result<Snapshot, DataError> {
        let is_part = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if !model.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name)) {
            return Err(DataError::new(model.as_ref(), "it is no model's name of the form OWNER/NAME"));
        }
        if let Some(commit) = commit.filter(|commit| !commit.chars().all(|c| c.is_ascii_hexdigit())) {
            return Err(DataError::new(model.as_ref(), format!("its revision `{commit}` is no commit")));
        }
        let repository = self.cache.join(format!("models--{}", model.replace('/', "--")));
        let snapshot = |revision: &str| Snapshot {
            folder: repository.join("snapshots").join(revision),
            revision: revision.to_owned(),
        };
        let reference = repository.join("refs/main");
        let main = fs::read_to_string(&reference).ok();
        let cached = commit.or(main.as_deref()).map(|revision| snapshot(revision.trim()));
        if let Some(cached) =
            cached.filter(|cached| files.iter().all(|file| cached.folder.join(file).is_file()))
        {
            return Ok(cached);
        }

        let url = format!("{}/{model}/resolve", self.endpoint.trim_end_matches('/'));
        let wanted = commit.unwrap_or("main");
        let download = || -> Result<Snapshot, String> {
            if self.offline {
                return Err("HF_HUB_OFFLINE is set".to_owned());
            }
            let client = &Client { token: self.token.clone() };
            let found = snapshot(&Metadata::of(client, &format!("{url}/{wanted}/{}", files[0]))?.revision);
            for file in files {
                download_file(client, &format!("{url}/{}/{file}", found.revision), &found.folder.join(file))?;
            }
            if commit.is_none() {
                write_atomically(&reference, found.revision.as_bytes())
                    .map_err(|error| format!("{}: {error}", reference.display()))?;
            }
            Ok(found)
        };
        download().map_err(|cause| {
            let urls =
                Vec::from_iter(files.iter().map(|file| format!("{url}/{wanted}/{file}"))).join(" and ");
            let advice = format!("Put {urls} into a folder, and name that folder in place of the model");
            DataError::new(
                model.as_ref(),
                format!("it is not in {}, and cannot be fetched ({cause}). {advice}", self.cache.display()),
            )
        })
    }
}

/// What the hub says of a file, before it redirects to the file's storage.
struct Metadata {
    revision: String,
    /// Only large files have one.
    sha256: Option<String>,
}

impl Metadata {
    /// A model that was renamed redirects to its new name, and says nothing else.
    fn of(client: &Client, url: &str) -> Result<Self, String> {
        let response =
            client.follow(Method::HEAD, url, |response| header(response, "x-repo-commit").is_some());
        let response = response.map_err(|error| format!("{url}: {error}"))?;
        let digest = |name: &str, digits: usize| {
            let value = header(&response, name)?.trim_start_matches("W/").trim_matches('"');
            (value.len() == digits && value.chars().all(|c| c.is_ascii_hexdigit())).then(|| value.to_owned())
        };
        Ok(Self {
            revision: digest("x-repo-commit", 40).ok_or(format!("{url} names no commit"))?,
            sha256: digest("x-linked-etag", 64).or(digest("etag", 64)),
        })
    }
}

fn download_file(client: &Client, url: &str, path: &Path) -> Result<(), String> {
    tracing::info!("downloading {url}");
    let Metadata { sha256, .. } = Metadata::of(client, url)?;
    let body = client.get(url, MAX_BYTES).map_err(|error| format!("{url}: {error}"))?;
    if sha256.is_some_and(|expected| expected != sha256_hex(&body)) {
        return Err(format!("{url}: wrong checksum"));
    }
    write_atomically(path, &body).map_err(|error| format!("{}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";

    /// A hub that redirects to its storage, where `good` is what it promises and `bad` is not.
    fn mock_hub(cache: &Path) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for (mut stream, number) in listener.incoming().flatten().zip(0..) {
                let request: Vec<String> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let path = request[0].split(' ').nth(1).unwrap();
                let name = path.rsplit('/').next().unwrap();
                let has_token = request.iter().any(|line| line.ends_with("Bearer secret"));
                let (head, body) = match path.split('/').nth(1).unwrap() {
                    _ if number == 0 => ("429 Too Many Requests\r\nRetry-After: 0".to_owned(), ""),
                    "storage" => ("200 OK".to_owned(), name),
                    "renamed" => {
                        (format!("307 Moved\r\nLocation: {}", path.replace("renamed", "private")), "")
                    }
                    "private" if !has_token => ("401 Unauthorized".to_owned(), ""),
                    _ => {
                        let etag = sha256_hex(b"good");
                        (
                            format!(
                                "302 Found\r\nLocation: /storage/{name}\r\nX-Repo-Commit: {REVISION}\r\nX-Linked-Etag: \"{etag}\""
                            ),
                            "",
                        )
                    }
                };
                write!(
                    stream,
                    "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                )
                .unwrap();
            }
        });
        Hub { endpoint, cache: cache.to_owned(), offline: false, token: None }
    }

    #[test]
    fn a_busy_hub_gives_a_renamed_private_model_for_a_token() {
        let cache = tempfile::tempdir().unwrap();
        let hub = mock_hub(cache.path());
        assert!(hub.snapshot("renamed/b", None, &["good"]).unwrap_err().to_string().contains("401"));
        let signed_in = Hub { token: Some("secret".to_owned()), ..hub };
        let file = signed_in.snapshot("renamed/b", None, &["good"]).unwrap().folder.join("good");
        assert_eq!(fs::read(&file).unwrap(), b"good");

        let usual = cache.path().join("usual");
        fs::write(&usual, "").unwrap();
        assert_eq!(file.metadata().unwrap().permissions(), usual.metadata().unwrap().permissions());
    }

    #[test]
    fn a_file_is_fetched_once_and_only_if_its_checksum_holds() {
        let cache = tempfile::tempdir().unwrap();
        let online = mock_hub(cache.path());
        let offline = Hub { offline: true, ..online.clone() };
        let error = |hub: &Hub, model, file| hub.snapshot(model, None, &[file]).unwrap_err().to_string();
        assert!(error(&offline, "a/b", "good").contains("/a/b/resolve/main/good into a folder"));
        assert!(error(&online, "a/b", "bad").contains("wrong checksum"));
        assert!(error(&online, "a/../b", "good").contains("OWNER/NAME"));

        let snapshot = online.snapshot("a/b", None, &["good"]).unwrap();
        assert_eq!(snapshot.folder, cache.path().join("models--a--b/snapshots").join(REVISION));
        assert_eq!(fs::read(snapshot.folder.join("good")).unwrap(), b"good");
        assert!(!snapshot.folder.join("bad").exists());
        assert_eq!(offline.snapshot("a/b", None, &["good"]).unwrap(), snapshot);

        // A run keeps its commit when the branch has moved on.
        fs::write(cache.path().join("models--a--b/refs/main"), "f".repeat(40)).unwrap();
        assert_eq!(offline.snapshot("a/b", Some(REVISION), &["good"]).unwrap(), snapshot);
    }
}
