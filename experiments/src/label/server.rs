//! Answers the page, on 127.0.0.1 alone.

use std::io::{Cursor, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, anyhow};
use foveate_env::data::video::Video;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tiny_http::{Header, Method, Request, Response, Server};

use super::project::{Project, lock};
use super::tracking::track_until_stopped;
use crate::error::{bad_input, is_bad_input};
use crate::inference::{Tracker, input_files};
use crate::outputs::{Inputs, require_name_for_rows, resolve};

/// It is tried first, since a browser keeps unsaved edits for the port that it got the page from.
const USUAL_PORT: u16 = 8347;
const MAX_BODY_BYTES: u64 = 16 << 20;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";
/// The name, the type and the text of each file of the page.
const PAGE: [(&str, &str, &str); 12] = [
    ("", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("main.js", SCRIPT, include_str!("page/main.js")),
    ("commands.js", SCRIPT, include_str!("page/commands.js")),
    ("dom.js", SCRIPT, include_str!("page/dom.js")),
    ("export.js", SCRIPT, include_str!("page/export.js")),
    ("player.js", SCRIPT, include_str!("page/player.js")),
    ("project.js", SCRIPT, include_str!("page/project.js")),
    ("server.js", SCRIPT, include_str!("page/server.js")),
    ("sidebar.js", SCRIPT, include_str!("page/sidebar.js")),
    ("stage.js", SCRIPT, include_str!("page/stage.js")),
    ("timeline.js", SCRIPT, include_str!("page/timeline.js")),
];
const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cache-Control", "no-store"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

/// The page for one video and its prompts.
pub struct LabelServer {
    tracker: Tracker,
    server: Server,
    site: Arc<Site>,
}

struct Site {
    project: Project,
    /// Its address and its port.
    host: String,
    /// The first part of every path.
    secret: String,
}

impl LabelServer {
    /// Listens on `port`, or on any free one. Without a file for the `prompts`, they lie beside the video.
    pub fn open(tracker: Tracker, video: &Path, prompts: Option<&Path>, port: Option<u16>) -> Result<Self> {
        let frames = Video::open_for(video, 0, tracker.setup.stop.0.clone())?;
        let prompts =
            prompts.map_or_else(|| resolve(video).with_added_extension("prompts.csv"), Path::to_owned);
        Inputs { files: input_files(&frames), ..Inputs::default() }.require_replaceable(&prompts)?;
        require_name_for_rows(&prompts)?;
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => bind(port).map_err(|error| bad_input!("`--port` {port}: {error}"))?,
            None => bind(USUAL_PORT).or_else(|_| bind(0))?,
        };
        let site = Site {
            project: Project::open(frames, &resolve(&prompts), &tracker.setup)?,
            host: listener.local_addr()?.to_string(),
            secret: format!("{:032x}", rand::random::<u128>()),
        };
        let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
        Ok(Self { tracker, server, site: Arc::new(site) })
    }

    /// What to open in a browser. Whoever has it can see the video and change the prompts.
    pub fn address(&self) -> String {
        format!("http://{}/{}/", self.site.host, self.site.secret)
    }

    /// The file that takes the edits.
    pub fn prompts(&self) -> PathBuf {
        lock(&self.site.project.prompts).path.clone()
    }

    /// Serves the page and tracks, until the tracker's setup is asked to stop.
    pub fn run(self) -> Result<()> {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for mut request in self.server.incoming_requests() {
                    let site = self.site.clone();
                    // A slow frame or a silent client must not hold up an edit.
                    std::thread::spawn(move || {
                        let response = site.answer(&mut request);
                        request.respond(response)
                    });
                }
            });
            let tracked = track_until_stopped(&self.tracker, &self.site.project);
            self.server.unblock();
            tracked
        })
    }
}

type Answer = Response<Cursor<Vec<u8>>>;

impl Site {
    fn answer(&self, request: &mut Request) -> Answer {
        let Some(path) = self.admitted_path(request) else {
            return answer(403, TEXT, "Open the address that `foveate label` has printed.");
        };
        self.route(request, &Vec::from_iter(path.split('/'))).unwrap_or_else(|error| {
            answer(if is_bad_input(&error) { 400 } else { 500 }, TEXT, format!("{error:#}"))
        })
    }

    /// What follows the secret. Another site's script has another host or origin, even if its name leads here.
    fn admitted_path(&self, request: &Request) -> Option<String> {
        let values = |name| {
            let named = request.headers().iter().filter(move |header| header.field.equiv(name));
            Vec::from_iter(named.map(|header| header.value.as_str()))
        };
        let is_own = values("Host") == [self.host.as_str()]
            && values("Origin").iter().all(|origin| origin.strip_prefix("http://") == Some(&self.host));
        let (secret, path) = request.url().strip_prefix('/')?.split_once('/')?;
        // The time to compare two hashes tells nothing of the secret.
        (is_own && Sha256::digest(secret) == Sha256::digest(&self.secret)).then(|| path.to_owned())
    }

    fn route(&self, request: &mut Request, path: &[&str]) -> Result<Answer> {
        let project = &self.project;
        let number = |text: &str| text.parse::<usize>().map_err(|_| bad_input!("{text:?} is no number"));
        let json = match (request.method(), path) {
            (Method::Get, ["project"]) => project.describe(),
            (Method::Get, ["state", known]) => project.state(known),
            (Method::Get, ["boxes", block]) => project.boxes(number(block)?),
            (Method::Get, ["frame", frame, width]) => {
                return Ok(answer(200, "image/jpeg", project.picture(number(frame)?, number(width)?)?));
            }
            (Method::Post, ["edits"]) => {
                let (edits, mut file) = (body(request)?, lock(&project.prompts));
                // The edits are not at fault, so the page must keep them.
                file.refresh().map_err(|error| anyhow!("{error:#}"))?;
                file.apply(edits)?;
                drop(file);
                project.state("")
            }
            (Method::Post, ["pause"]) => {
                project.is_paused.store(body(request)?, Ordering::Relaxed);
                Value::Null
            }
            (Method::Post, ["export"]) => project.export(body(request)?)?,
            (method, _) => {
                let file = PAGE.iter().find(|(name, ..)| *method == Method::Get && path == [*name]);
                return Ok(
                    file.map_or(answer(404, TEXT, "Not found."), |&(_, kind, text)| answer(200, kind, text))
                );
            }
        };
        Ok(answer(200, "application/json", json.to_string()))
    }
}

fn body<T: DeserializeOwned>(request: &mut Request) -> Result<T> {
    let mut bytes = Vec::new();
    request.as_reader().take(MAX_BODY_BYTES).read_to_end(&mut bytes)?;
    serde_json::from_slice(&bytes).map_err(|error| bad_input!("the request: {error}"))
}

fn answer(status: u16, kind: &str, body: impl Into<Vec<u8>>) -> Answer {
    let header = |(name, value): (&str, &str)| Header::from_bytes(name, value).expect("it is ASCII");
    let headers = HEADERS.into_iter().chain([("Content-Type", kind)]).map(header);
    let response = Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    headers.fold(response, Response::with_header)
}
