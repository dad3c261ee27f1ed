//! Video files, through the `ffmpeg` and `ffprobe` on the PATH.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use image::Rgb;

use crate::support::{Workdir, assert_exit, number, reply, signal, until};
use crate::video::{FIRST, generated_video, write_12_bit_frames};

#[track_caller]
fn output_of(dir: &Workdir, program: &str, line: &str) -> String {
    let mut command = Command::new(program);
    let output = command
        .current_dir(dir.path(""))
        .args(["-v", "error"])
        .args(line.split_whitespace())
        .output()
        .unwrap();
    assert_exit(&output, 0, &[]);
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn ffmpeg(dir: &Workdir, line: &str) {
    output_of(dir, "ffmpeg", &format!("-y {line}"));
}

/// The first value that ffprobe gives for `entry`, after decoding every frame.
#[track_caller]
fn probe(dir: &Workdir, file: &str, entry: &str) -> String {
    let line =
        format!("-count_frames -select_streams V:0 -show_entries {entry} -of default=nw=1:nk=1 {file}");
    output_of(dir, "ffprobe", &line).lines().next().unwrap().to_owned()
}

fn clip(size: &str, rate: u32, seconds: f64) -> String {
    format!("-f lavfi -i testsrc2=s={size}:r={rate}:d={seconds}")
}

#[track_caller]
fn assert_a_row_for_each_frame(dir: &Workdir, file: &str) {
    let frames = probe(dir, file, "stream=nb_read_frames");
    dir.run(&format!("track builtin {file} --box {FIRST} --csv rows.csv"));
    assert_eq!(times(dir).len().to_string(), frames, "{file}");
}

/// The times in `rows.csv`.
fn times(dir: &Workdir) -> Vec<Option<f64>> {
    dir.text("rows.csv").lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse().ok()).collect()
}

/// `shown` numbers the frames on an even clock of this `rate`. A container may begin a few frames late.
#[track_caller]
fn assert_times(dir: &Workdir, file: &str, shown: impl IntoIterator<Item = u32>, rate: f64) {
    let times = Vec::from_iter(times(dir).into_iter().map(|time| time.expect(file) * rate));
    let expected = Vec::from_iter(shown.into_iter().map(|frame| times[0] + f64::from(frame)));
    let agree =
        times.len() == expected.len() && times.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.5);
    assert!(agree && times[0] < 2.5, "{file}: {times:?}");
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_every_container_and_codec_gives_each_frame_a_row_with_its_time() {
    let dir = Workdir::new();
    let uneven = "-vf select=not(between(n\\,3\\,8)) -fps_mode passthrough";
    for (options, extensions) in [
        ("-c:v libx264 -bf 3", "mp4 mkv mov ts flv avi h264"),
        (&format!("-c:v libx264 {uneven}"), "mp4 mkv ts"),
        ("-c:v libx264 -pix_fmt yuv420p10le", "mp4"),
        ("-c:v libx264 -flags +ildct", "ts"),
        ("-c:v libx264 -output_ts_offset 500", "mkv ts"),
        ("-f lavfi -i sine=d=2 -c:v libx264", "mp4 mkv"),
        ("-c:v libx265", "mp4 mkv ts hevc"),
        ("-c:v libvpx-vp9", "webm ivf"),
        ("-c:v libvpx", "webm"),
        ("-c:v libaom-av1 -cpu-used 8", "mp4 mkv"),
        ("-c:v mpeg2video -bf 2", "mpg ts m2v"),
        ("-c:v mpeg4 -bf 2", "avi mp4"),
        ("-c:v mjpeg -pix_fmt yuvj422p", "avi mov mkv mjpeg"),
        ("-c:v prores", "mov"),
        ("-c:v ffv1 -pix_fmt gray16le", "mkv"),
        ("-c:v wmv2", "wmv"),
        ("", "gif y4m apng"),
    ] {
        for file in extensions.split(' ').map(|extension| format!("clip.{extension}")) {
            ffmpeg(&dir, &format!("{} {options} {file}", clip("160x120", 25, 0.6)));
            assert_a_row_for_each_frame(&dir, &file);
            if file.ends_with("mjpeg") {
                assert_eq!(times(&dir), [None; 15]);
            } else {
                let is_shown = |frame: &u32| !(options.contains(uneven) && (3..=8).contains(frame));
                assert_times(&dir, &file, (0..15).filter(is_shown), 25.0);
            }
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_change_in_mid_stream_loses_no_frame() {
    let dir = Workdir::new();
    let changes = [
        clip("320x240", 30, 0.3),
        clip("96x128", 30, 0.3),
        clip("160x120", 60, 0.3),
        clip("160x120", 30, 0.3) + " -vf setsar=2",
        clip("160x120", 30, 0.3) + " -pix_fmt yuv444p",
    ];
    for (codec, extension) in
        [("libx264", "ts"), ("libx264", "mp4"), ("libvpx-vp9", "webm"), ("mjpeg", "avi")]
    {
        ffmpeg(&dir, &format!("{} -c:v {codec} first.{extension}", clip("160x120", 30, 0.5)));
        dir.write(
            "list.txt",
            ["first", "second", "first"].map(|name| format!("file {name}.{extension}\n")).concat(),
        );
        for change in &changes {
            ffmpeg(&dir, &format!("{change} -c:v {codec} second.{extension}"));
            ffmpeg(&dir, &format!("-f concat -i list.txt -c copy joined.{extension}"));
            assert_a_row_for_each_frame(&dir, &format!("joined.{extension}"));
            if extension == "ts" {
                // Its timestamps start again.
                dir.write("appended.ts", [dir.read("first.ts"), dir.read("second.ts")].concat());
                assert_a_row_for_each_frame(&dir, "appended.ts");
            }
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_complaints_about_a_file_that_plays_are_warnings() {
    let dir = Workdir::new();
    ffmpeg(
        &dir,
        &format!(
            "{} -c:v libx264 -x264-params open-gop=1:keyint=30:b-adapt=0 whole.mp4",
            clip("160x120", 30, 3.5)
        ),
    );
    for file in ["cut.mp4", "cut.mkv"] {
        ffmpeg(&dir, &format!("-ss 2.2 -i whole.mp4 -c copy {file}"));
        assert_a_row_for_each_frame(&dir, file);
    }
    // Webcams write an empty APP0 segment into each frame.
    ffmpeg(&dir, &format!("{} -frames:v 1 frame.jpg", clip("160x120", 30, 1.0)));
    let jpeg = dir.read("frame.jpg");
    dir.write("webcam.mjpeg", [&jpeg[..2], &[0xff, 0xe0, 0, 4, 0, 0], &jpeg[2..]].concat().repeat(9));
    assert_a_row_for_each_frame(&dir, "webcam.mjpeg");
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_the_annotated_video_keeps_the_length_and_the_shape() {
    let dir = Workdir::new();
    let slowing = "-vf setpts=(N+3*max(N-20\\,0))/30/TB -fps_mode passthrough";
    for (options, file) in [
        (slowing, "slowing.mp4"),
        (slowing, "slowing.mkv"),
        ("-vf setpts=(N+29*max(N-41\\,0))/30/TB -fps_mode passthrough", "stalling.mp4"),
        ("-vf setsar=32/27", "wide.mp4"),
        ("-r 30000/1001 -vf setsar=1/2", "narrow.mkv"),
    ] {
        ffmpeg(&dir, &format!("{} {options} {file}", clip("160x120", 30, 1.5)));
        dir.run(&format!("track builtin {file} --box {FIRST} --out boxes --annotate drawn.mp4"));
        let end = |file: &str| {
            let times = output_of(
                &dir,
                "ffprobe",
                &format!("-show_entries packet=pts_time -of default=nw=1:nk=1 {file}"),
            );
            let times = times.lines().map(|time| time.parse::<f64>().unwrap());
            times.fold(0.0, f64::max)
        };
        let [given, drawn] = [file, "drawn.mp4"].map(end);
        assert!((given - drawn).abs() < 0.01, "{file}: {given} s became {drawn} s");
        for entry in ["stream=display_aspect_ratio", "stream=nb_read_frames"] {
            assert_eq!(probe(&dir, "drawn.mp4", entry), probe(&dir, file, entry), "{file}");
        }
    }
    assert_eq!(probe(&dir, "drawn.mp4", "stream=r_frame_rate"), "30000/1001");
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_pipe_and_a_12_bit_file_give_the_boxes_of_their_frames() {
    let dir = generated_video("frames", 8, 1);
    write_12_bit_frames(&dir, 8, "png");
    ffmpeg(&dir, "-i frames/f%d.png -c:v png clip.mkv");
    ffmpeg(&dir, "-i twelve/f%d.png -c:v copy twelve.mov");
    let track = |video: &str| dir.command(&format!("track builtin {video} --box {FIRST} --out boxes"));
    let boxes = |output| {
        assert_exit(&output, 0, &[]);
        dir.text("boxes")
    };
    let expected = boxes(track("frames").output().unwrap());
    assert_eq!(boxes(track("twelve.mov").output().unwrap()), expected);
    let file = File::open(dir.path("clip.mkv")).unwrap();
    assert_eq!(boxes(track("/dev/stdin").stdin(file).output().unwrap()), expected);
    let mut child = track("/dev/stdin").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&dir.read("clip.mkv")).unwrap();
    assert_eq!(reply(child.wait_with_output().unwrap(), 0)["frames"], 8);
    assert_eq!(dir.text("boxes"), expected);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_full_disk_is_no_bad_input() {
    let dir = generated_video("frames", 8, 1);
    std::os::unix::fs::symlink("/dev/full", dir.path("full.mkv")).unwrap();
    dir.fails(
        &format!("track builtin frames --box {FIRST} --out boxes --annotate full.mkv"),
        1,
        &["No space left"],
    );
}

#[test]
fn a_killed_or_hung_ffmpeg_is_no_damaged_video() {
    let dir = Workdir::new();
    dir.write("clip.mp4", "");
    dir.write("frame.ppm", [&b"P6\n99 99\n255\n"[..], &[0; 3 * 99 * 99]].concat());
    let start = |ending: &str| {
        // A stand-in that gives one frame.
        let log = "[info] Stream mapping:\nn: 0 pts: 0 pts_time:0 fmt:rgb24 s:99x99";
        dir.write("ffmpeg.sh", format!("echo '{log}' >&2; cat frame.ppm; {ending}"));
        let mut track = dir.command(&format!("track builtin clip.mp4 --box {FIRST} --out boxes"));
        let path = format!("{}:/bin:/usr/bin", dir.path("bin").display());
        track.env("PATH", path).stderr(Stdio::piped()).spawn().unwrap()
    };
    dir.write("bin/ffmpeg", "#!/bin/sh\n. ./ffmpeg.sh");
    std::fs::set_permissions(dir.path("bin/ffmpeg"), Permissions::from_mode(0o755)).unwrap();

    let hung = start("exec sleep 1000");
    until(|| dir.path("boxes").exists());
    signal(&hung, "TERM");
    assert_exit(&hung.wait_with_output().unwrap(), 1, &["stopped by a signal", "1 rows"]);
    assert_exit(&start("kill -9 $$").wait_with_output().unwrap(), 1, &["killed by a signal"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_lossless_file_gives_the_boxes_of_its_frames() {
    let dir = generated_video("frames", 12, 1);
    // Its frames come at uneven times, and its name looks like a protocol.
    ffmpeg(&dir, "-i frames/f%d.png -vf setpts=N*N/TB -fps_mode passthrough -c:v png file:a:b.mkv");
    dir.run(&format!("track builtin frames --box {FIRST} --out expected"));
    dir.run(&format!("track builtin a:b.mkv --box {FIRST} --out boxes --annotate drawn.mp4"));
    assert_eq!(dir.text("boxes"), dir.text("expected"));

    ffmpeg(&dir, "-i drawn.mp4 -fps_mode passthrough drawn%d.png");
    assert!(dir.path("drawn12.png").exists() && !dir.path("drawn13.png").exists());
    let Rgb([red, green, blue]) = image::open(dir.path("drawn1.png")).unwrap().into_rgb8()[(42, 40)];
    assert!(green > 190 && red < 110 && blue < 150);
    dir.fails(
        &format!("track builtin a:b.mkv --box {FIRST} --out boxes --annotate a:b.mkv"),
        2,
        &["would be lost"],
    );
    dir.fails(
        &format!("track builtin frames --box {FIRST} --out boxes --annotate x.nonsense"),
        2,
        &["cannot be written"],
    );
    assert_eq!(dir.text("boxes"), dir.text("expected"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_cut_file_gives_its_first_rows_and_a_warning() {
    let dir = generated_video("frames", 12, 1);
    ffmpeg(&dir, "-i frames/f%d.png -c:v png whole.mkv");
    let whole = dir.read("whole.mkv");
    dir.write("cut.mkv", &whole[..whole.len() / 2]);
    let log = dir.log(&format!("track builtin cut.mkv --box {FIRST} --out boxes"));
    assert!(log.contains("cut.mkv gave") && log.contains("ended prematurely"), "{log}");
    assert!((3..9).contains(&dir.text("boxes").lines().count()));
    dir.fails(&format!("track builtin truth --box {FIRST} --out boxes"), 2, &["no readable video"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_an_episode_plays_into_a_video() {
    let dir = Workdir::new();
    dir.write("ppo.toml", crate::ppo::SMALL);
    dir.run("train ppo.toml --out run");
    dir.run("play run --out films/catch.mp4");
    assert_eq!(probe(&dir, "films/catch.mp4", "stream=nb_read_frames"), "24");
    dir.fails("play run --out catch.xyz", 2, &["catch.xyz", "format"]);
    assert!(!dir.path("catch.xyz").exists());
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_times_go_on_over_a_join_also_from_a_pipe() {
    let dir = Workdir::new();
    for (rate, value) in [("25", 25.0), ("30000/1001", 29.97), ("60", 60.0)] {
        for jump in [0, 3600] {
            let part = format!("-f lavfi -i testsrc2=s=160x120:r={rate} -frames:v 20 -c:v libx264 -bf 0");
            ffmpeg(&dir, &format!("{part} first.ts"));
            ffmpeg(&dir, &format!("{part} -output_ts_offset {jump} second.ts"));
            let joined = [dir.read("first.ts"), dir.read("second.ts")].concat();
            let mut track = dir.command(&format!(
                "track builtin /dev/stdin --box {FIRST} --csv rows.csv --annotate drawn.mkv"
            ));
            let mut child = track.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(&joined).unwrap();
            reply(child.wait_with_output().unwrap(), 0);
            assert_times(&dir, rate, 0..40, value);
            assert_a_row_for_each_frame(&dir, "drawn.mkv");
            assert_times(&dir, "drawn.mkv", 0..40, value);
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_the_film_is_tracked_and_not_its_cover() {
    let dir = Workdir::new();
    ffmpeg(&dir, "-f lavfi -i color=red:s=128x96 -frames:v 1 still.jpg");
    ffmpeg(&dir, &format!("{} film.mp4", clip("160x120", 25, 0.4)));
    ffmpeg(
        &dir,
        "-i still.jpg -i film.mp4 -map 0 -map 1 -c copy -disposition:v:0 0 -disposition:v:1 default both.mkv",
    );
    assert_eq!(dir.run(&format!("track builtin both.mkv --box {FIRST} --out boxes"))["frames"], 10);
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_colours_are_tagged_and_hdr_is_tone_mapped() {
    let dir = Workdir::new();
    let green = "-f lavfi -i color=0x20c030:s=1280x720:d=0.08,format=rgb24";
    ffmpeg(
        &dir,
        &format!("{green} -vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709 hd.mp4"),
    );
    dir.run(&format!("track builtin hd.mp4 --box {FIRST} --annotate drawn.mp4"));
    assert_eq!(probe(&dir, "drawn.mp4", "stream=color_space"), "bt709");
    let colour = |video: &str| {
        dir.run(&format!("frame {video} --out frame.png"));
        image::open(dir.path("frame.png")).unwrap().into_rgb8()[(633, 333)].0
    };
    let is_near =
        |colour: [u8; 3], limit| colour.iter().zip([32, 192, 48]).all(|(a, b)| a.abs_diff(b) < limit);
    assert!(is_near(colour("drawn.mp4"), 7), "{:?}", colour("drawn.mp4"));
    // A clip is lower than HD, so only its tag tells its matrix.
    ffmpeg(&dir, "-i hd.mp4 -vf scale=out_range=pc -color_range pc -c:v libvpx-vp9 full.webm");
    for (video, clip) in [("hd.mp4", "cut.mp4"), ("hd.mp4", "cut.apng"), ("full.webm", "cut.mp4")] {
        dir.run(&format!("follow builtin {video} --box {FIRST} --size 640x360 --out {clip}"));
        assert!(is_near(colour(clip), 7), "{video} to {clip}: {:?}", colour(clip));
    }

    // The same green in BT.2020 and PQ, at 100 nits. Taken as it is, it is nearly grey.
    let tags = "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084";
    let pq = format!("-vf scale=out_color_matrix=bt2020,format=yuv420p10le,{tags} -c:v ffv1");
    ffmpeg(&dir, &format!("{} {pq} hdr.mkv", green.replace("20c030", "5a7149")));
    let [red, green, _] = colour("hdr.mkv");
    assert!(green > 130 && red < green / 2, "{:?}", colour("hdr.mkv"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_only_our_own_videos_are_replaced_without_force() {
    let dir = generated_video("frames", 3, 1);
    for file in ["a.mp4", "a.mkv", "a.webm", "a.avi", "a.ts", "a.mpg", "a.gif", "a.y4m", "a%02d.png"] {
        ffmpeg(&dir, &format!("{} {file}", clip("160x120", 25, 0.12)));
        let first = file.replace("%02d", "01");
        let holiday = dir.read(&first);
        let track = format!("track builtin frames --box {FIRST} --annotate {file}");
        dir.fails(&track, 2, &["--force"]);
        assert_eq!(dir.read(&first), holiday);
        dir.run(&format!("{track} --force"));
        dir.run(&track);
        assert_eq!(probe(&dir, file, "stream=nb_read_frames"), "3", "{file}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_seek_lands_on_the_frame_that_reading_from_the_start_gives() {
    use foveate_env::data::video::{Scrubber, Video};

    let dir = Workdir::new();
    let mut files = Vec::new();
    let uneven = "-vf select=not(between(n\\,30\\,45)) -fps_mode passthrough";
    for (options, extensions) in [
        ("-c:v libx264 -bf 3", "mp4 mkv ts flv avi h264"),
        (&format!("-c:v libx264 -x264-params open-gop=1 {uneven}"), "mp4 ts"),
        ("-c:v libx264 -output_ts_offset 500", "mkv"),
        ("-itsoffset -0.3 -f lavfi -i sine=d=5 -c:v libx264", "mkv"),
        ("-c:v libx265", "mp4 ts"),
        ("-c:v libvpx", "webm"),
        ("-c:v mpeg2video -bf 2", "mpg ts"),
        (&format!("-c:v mpeg4 -bf 2 {uneven}"), "avi"),
        ("-c:v mjpeg", "avi"),
    ] {
        for extension in extensions.split(' ') {
            files.push(format!("{}.{extension}", files.len()));
            ffmpeg(&dir, &format!("{} {options} -g 24 {}", clip("96x64", 25, 4.4), files[files.len() - 1]));
        }
    }
    // One begins between two key frames, and one has its clock start again in the middle.
    ffmpeg(&dir, "-ss 0.5 -i 0.mp4 -c copy cut.mp4");
    dir.write("joined.ts", [dir.read("2.ts"), dir.read("7.ts")].concat());
    for file in files.iter().map(String::as_str).chain(["cut.mp4", "joined.ts"]) {
        let mut video = Video::open(&dir.path(file)).unwrap();
        let mut scrubber = Scrubber::new(video.reopen().unwrap(), 8);
        let frames = Vec::from_iter(std::iter::from_fn(|| video.read().unwrap()));
        assert_eq!(video.timeline().unwrap().length(), frames.len(), "{file}");
        for index in [frames.len() - 1, frames.len(), 48, 5, 75].into_iter().chain((60..75).rev()) {
            let found = scrubber.frame(index).unwrap();
            assert!(
                found.as_ref().map(|frame| frame.as_rgb8()) == frames.get(index).map(|frame| frame.as_rgb8()),
                "{file}: {index}"
            );
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_an_annotated_part_of_a_video_has_that_parts_sound() {
    let dir = Workdir::new();
    // A beep begins at the second second.
    let beep = "-f lavfi -i aevalsrc=gte(t\\,2)*sin(3000*t):d=4";
    ffmpeg(&dir, &format!("{} {beep} clip.mp4", clip("160x120", 25, 4.0)));
    for file in ["drawn.mp4", "drawn.mkv", "drawn.webm"] {
        dir.run(&format!("track builtin clip.mp4 --box {FIRST} --start 26 --end 75 --annotate {file}"));
        assert_eq!(probe(&dir, file, "stream=nb_read_frames"), "50");
        let [start, end] = beep_in(&dir, file);
        assert!(start.abs_diff(1000) < 40 && end.abs_diff(2000) < 60, "{file}: {start} to {end}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_followed_clip_shows_its_views_cuts_with_the_video_and_keeps_sound_and_picture_together() {
    let dir = Workdir::new();
    // A beep begins with the second shot, and frames are missing before it.
    let shots = format!("{} -f lavfi -i rgbtestsrc=s=320x120:r=25:d=2", clip("320x120", 25, 2.0));
    let beep = "-f lavfi -i aevalsrc=gte(t\\,2)*sin(3000*t):d=4";
    let uneven = "-filter_complex concat,select=not(between(n\\,10\\,29)) -fps_mode passthrough";
    ffmpeg(&dir, &format!("{shots} {beep} {uneven} -pix_fmt yuv420p clip.mp4"));
    dir.write("tracks.txt", "41,51,20,20\n".repeat(30) + &"241,51,20,20\n".repeat(50));
    let reply = dir.run(
        "follow builtin clip.mp4 --tracks tracks.txt --aspect 2:3 --start 6 --out cut.mp4 --csv views.csv",
    );
    assert_eq!((&reply["cuts"][0], &reply["frames"]), (&31.into(), &75.into()));
    assert!(dir.text("views.csv").contains("\n30,1.960,11,1,80,120\n31,2.000,211,1,80,120\n"));

    let planes = |line: &str| {
        ffmpeg(&dir, &format!("{line} -frames:v 1 -pix_fmt yuv420p -f rawvideo planes.raw"));
        dir.read("planes.raw")
    };
    // The clip begins a fifth of a second into the video.
    for (time, left) in [(1.95, 10), (1.99, 210)] {
        let ours = planes(&format!("-ss {} -i cut.mp4", time - 0.2));
        let theirs = planes(&format!("-ss {time} -i clip.mp4 -vf crop=80:120:{left}:0"));
        let error: usize = ours.iter().zip(&theirs).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        assert!(ours.len() == theirs.len() && error < 4 * ours.len(), "{time}: {error}");
    }
    assert!(beep_in(&dir, "cut.mp4")[0].abs_diff(1800) < 40);
}

/// The millisecond at which a file's sound begins to be loud, and that at which it ends.
fn beep_in(dir: &Workdir, file: &str) -> [usize; 2] {
    ffmpeg(dir, &format!("-i {file} -ar 1000 -af aeval=abs(val(0)) -f u8 sound.raw"));
    let sound = dir.read("sound.raw");
    [sound.iter().position(|&level| level > 160).unwrap(), sound.len()]
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_the_samples_first_koi_is_held_until_it_is_back_at_its_start() {
    let dir = Workdir::new();
    let first = Vec::from_iter(dir.run("sample")["boxes"][0].as_array().unwrap().iter().map(number));
    let flag = Vec::from_iter(first.iter().map(f64::to_string)).join(",");
    dir.run(&format!("track builtin sample.mp4 --box {flag} --out boxes.txt"));
    let rows = dir.text("boxes.txt");
    let last = rows.lines().nth(299).unwrap().split(',').map(|cell| cell.parse::<f64>().unwrap());
    assert!(last.zip(&first).all(|(last, first)| (last - first).abs() < 25.0), "{rows}");
    dir.write("mine.mp4", "a user's video");
    dir.fails("sample --out mine.mp4", 2, &["mine.mp4", "--force"]);
}
