//! Reads small IDX files, and downloads from mock mirrors on the loopback interface.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

fn idx_file(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0, 0, 8, shape.len() as u8];
    bytes.extend(shape.iter().flat_map(|size| size.to_be_bytes()));
    bytes.extend(values);
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Two images in each split: the training files plain, and the test files gzipped.
fn tiny_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let images = idx_file(&[2, 28, 28], &[[1; 784], [2; 784]].concat());
    let labels = idx_file(&[2], &[7, 0]);
    fs::write(folder.path().join(TRAIN_IMAGES.name), &images).unwrap();
    fs::write(folder.path().join(TRAIN_LABELS.name), &labels).unwrap();
    fs::write(folder.path().join(format!("{}.gz", TEST_IMAGES.name)), gzip(&images)).unwrap();
    fs::write(folder.path().join(format!("{}.gz", TEST_LABELS.name)), gzip(&labels)).unwrap();
    folder
}

#[test]
fn plain_and_gzipped_files_read_alike() {
    let mnist = Mnist::load(tiny_folder().path()).unwrap();
    for split in [mnist.train, mnist.test] {
        assert_eq!(split.labels, [7, 0]);
        assert_eq!(split.image(1), [2; 784]);
    }
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let cases = [
        ("train-images-idx3-ubyte", idx_file(&[2, 28, 28], &[0; 1000]), "truncated"),
        ("train-images-idx3-ubyte", idx_file(&[u32::MAX, 28, 28], &[0; 784]), "4294967295 items"),
        ("train-images-idx3-ubyte", idx_file(&[1, 28, 28], &[0; 1568]), "header is wrong"),
        ("train-images-idx3-ubyte", idx_file(&[2, 14, 56], &[0; 1568]), "[14, 56]"),
        ("train-images-idx3-ubyte", idx_file(&[0, 28, 28], &[]), "no items"),
        ("train-images-idx3-ubyte", b"<html>403 Forbidden</html>".to_vec(), "magic"),
        ("train-labels-idx1-ubyte", idx_file(&[3], &[1, 2, 3]), "3 labels for the 2 images"),
        ("train-labels-idx1-ubyte", idx_file(&[2], &[1, 10]), "label 10"),
        ("train-labels-idx1-ubyte", Vec::new(), "header"),
        ("t10k-labels-idx1-ubyte.gz", gzip(&idx_file(&[2], &[7, 0]))[..15].to_vec(), "truncated"),
    ];
    for (name, bytes, cause) in cases {
        let folder = tiny_folder();
        fs::write(folder.path().join(name), bytes).unwrap();
        let message = Mnist::load(folder.path()).unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}

/// The URL of a mirror that answers one request.
fn mirror(status: &'static str, content_length: usize, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        // An empty line ends the request.
        BufReader::new(&socket).lines().map(Result::unwrap).find(String::is_empty);
        write!(socket, "HTTP/1.1 {status}\r\nContent-Length: {content_length}\r\n\r\n").unwrap();
        socket.write_all(&body).unwrap();
    });
    url
}

/// One that refuses, one that truncates `body`, and one that has another file.
fn bad_mirrors(body: &[u8]) -> Vec<String> {
    let other = gzip(b"other");
    vec![
        mirror("403 Forbidden", 0, Vec::new()),
        mirror("200 OK", body.len(), body[..10].to_vec()),
        mirror("200 OK", other.len(), other),
    ]
}

#[test]
fn a_download_skips_bad_mirrors_and_happens_once() {
    let folder = tempfile::tempdir().unwrap();
    let resource = Resource { name: "file", sha256: &sha256_hex(b"digits") };
    let body = gzip(b"digits");
    let mut mirrors = bad_mirrors(&body);
    mirrors.push(mirror("200 OK", body.len(), body.clone()));
    download_if_missing(folder.path(), &mirrors, resource).unwrap();
    assert_eq!(fs::read(folder.path().join("file.gz")).unwrap(), body);
    download_if_missing(folder.path(), &mirrors[..0], resource).unwrap();
}

#[test]
fn a_failed_download_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let resource = Resource { name: "file", sha256: &sha256_hex(b"digits") };
    let mirrors = bad_mirrors(&gzip(b"digits"));
    let message = download_if_missing(folder.path(), &mirrors, resource).unwrap_err().to_string();
    assert!(message.contains("403"), "{message}");
    assert!(message.contains("wrong checksum"), "{message}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
