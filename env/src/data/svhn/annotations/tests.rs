//! Reads annotations in the forms that converters write.

use super::*;

const CSV: &str = "name;label;top;left;height;width
0.png;10;1;2;3;4
10.png;1;5;-2;20;8
10.png;10;3;7;20;9
";

fn parse(text: &str) -> ParseResult<Vec<Annotation>> {
    csv_file::parse(text).and_then(group_by_image)
}

fn expected() -> Vec<Annotation> {
    vec![
        Annotation { file: "0.png".into(), digits: vec![0], bounds: [2.0, 1.0, 6.0, 4.0] },
        Annotation { file: "10.png".into(), digits: vec![1, 0], bounds: [-2.0, 3.0, 16.0, 25.0] },
    ]
}

#[test]
fn a_csv_reads_alike_however_it_was_saved() {
    let variants = [
        CSV.to_owned(),
        CSV.replace(';', ", "),
        CSV.replace(';', "\t").replace('\n', "\r\n"),
        format!("\u{feff}Boxes; all of them\n\n{}", CSV.replace('\n', "\n;;;;;\n\n")),
        CSV.replace("name;label;top", "\"FileName\";DigitLabel;TOP").replace(";20;", ";20.0;"),
    ];
    for text in variants {
        assert_eq!(parse(&text).unwrap(), expected(), "{text}");
    }
}

#[test]
fn a_wrong_csv_is_refused_with_its_cause() {
    let cases = [
        (CSV.replace(";8", ";eight"), "line 3: the width `eight`"),
        (CSV.replace(";8", ""), "line 3 has 5 cells"),
        (CSV.replace(";8", ";0"), "10.png has a box of 0×20"),
        (CSV.replace("png;1;", "png;11;"), "10.png has the label 11"),
        (CSV.replace("top", "y"), "no line names the columns"),
        (CSV.replace("name", "file"), "0 `name` columns"),
        (CSV.to_owned() + &"0.png;1;1;1;1;1\n".repeat(6), "0.png has more digits"),
    ];
    for (text, cause) in cases {
        let error = parse(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_damaged_mat_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("digitStruct.mat"), [7; 2000]).unwrap();
    let error = read(folder.path()).unwrap_err().to_string();
    assert!(error.contains("digitStruct.mat: not SVHN's MATLAB 7.3 file"), "{error}");
}

#[test]
#[ignore = "needs svhn/mat-sample in FOVEATE_DATA"]
fn on_real_data_the_mat_files_agree_with_the_csv_files() {
    let svhn = Path::new(&std::env::var_os("FOVEATE_DATA").expect("set FOVEATE_DATA")).join("svhn");
    for split in ["train", "test"] {
        let from_mat = read(&svhn.join("mat-sample").join(split)).unwrap();
        assert!(from_mat.len() >= 39);
        assert_eq!(from_mat, read(&svhn.join(split)).unwrap()[..from_mat.len()]);
    }
}
