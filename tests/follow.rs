//! `follow`, as far as it needs no ffmpeg.

use serde_json::json;

use crate::support::Workdir;
use crate::video::{FIRST, generated_video};

fn rows(dir: &Workdir, file: &str) -> Vec<Vec<f64>> {
    let text = dir.text(file);
    let numbers = |row: &str| row.split(',').map(|cell| cell.parse().ok()).collect::<Option<_>>();
    text.lines().filter_map(numbers).collect()
}

#[test]
fn a_box_prompts_and_tracks_all_keep_the_card_in_the_middle_half_of_a_vertical_view() {
    let dir = generated_video("frames", 30, 1);
    dir.write("prompts.csv", format!("frame,id,label,x,y,w,h\n1,4,card,{FIRST}"));
    dir.run(&format!("track builtin frames --box {FIRST} --csv tracks.csv"));
    for source in
        [&format!("--box {FIRST}"), "--prompts prompts.csv --id 4", "--tracks tracks.csv", "--tracks truth"]
    {
        let reply = dir.run(&format!("follow builtin frames {source} --csv views.csv"));
        assert_eq!(
            (&reply["size"], &reply["cuts"], &reply["frames"]),
            (&json!([56, 100]), &json!([]), &json!(30))
        );
        assert!(dir.text("views.csv").starts_with("frame,time,x,y,w,h\n1,0.000,"));
        for (view, card) in rows(&dir, "views.csv").iter().zip(rows(&dir, "truth")) {
            let off_centre = (card[0] + card[2] / 2.0 - view[2]) / view[4] - 0.5;
            assert!(view[3..] == [1.0, 55.69, 99.0] && off_centre.abs() < 0.25, "{source}: {view:?}");
        }
    }
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let dir = generated_video("frames", 3, 1);
    dir.write("long.txt", "4,1,9,9,9,9");
    for (flags, cause) in [
        ("--tracks long.txt", "long.txt: line 1: there is no frame 4"),
        ("--tracks truth --id 2", "`--id` is 2"),
        ("--tracks truth --box 1,1,9,9", "only one of"),
        ("--tracks truth --size 101x200", "must be even"),
        ("--tracks truth --size 100x200 --aspect 1:1", "another aspect"),
        ("--tracks truth --aspect 1:0", "the aspect must be"),
        ("--tracks truth --zoom 0.5", "neither `auto` nor"),
    ] {
        dir.fails(&format!("follow builtin frames {flags} --csv views.csv"), 2, &[cause]);
    }
    dir.fails("follow builtin frames --tracks truth --csv truth", 2, &["belongs to the input"]);
}
