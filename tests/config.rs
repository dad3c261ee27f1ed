use foveate_experiments::config::{annotated_preset, key_reference, presets};
use foveate_experiments::{Config, is_bad_input};

use crate::support::{TINY, Workdir};

fn load(bytes: impl AsRef<[u8]>) -> anyhow::Result<Config> {
    let dir = Workdir::new();
    dir.write("配置 1.toml", bytes);
    Config::load(dir.path("配置 1.toml").to_str().unwrap(), &[""; 0])
}

#[track_caller]
fn assert_refused(result: anyhow::Result<Config>, words: &[&str]) {
    let error = result.unwrap_err();
    assert!(
        is_bad_input(&error) && words.iter().all(|word| format!("{error:#}").contains(word)),
        "{error:#}"
    );
}

#[test]
fn every_preset_survives_being_printed_and_saved() {
    for (_, preset) in presets() {
        let config = Config::load(preset.name, &[""; 0]).unwrap();
        assert_eq!(load(annotated_preset(preset).unwrap()).unwrap(), config);
        assert_eq!(load(config.to_toml()).unwrap(), config);
    }
}

#[test]
fn files_as_people_save_them_equal_the_clean_file() {
    let clean =
        Config::load("track", &["env.motion=static", "train.episodes=2000", "optimizer.lr=1"]).unwrap();
    let variants = [
        "[env]\nmotion = \"static\"\n[train]\nepisodes = 2000\n[optimizer]\nlr = 1.0\n",
        "\u{feff}# 我的实验\r\n\r\n[env]\r\nmotion = 'static'\r\n\r\n[train]\r\nepisodes = 2_000\r\n[optimizer]\r\nlr = 1",
        "[Env]\n\tMotion = \"Static\"  \n[TRAIN]\nEPISODES = 2e3\n[optimizer]\nLR = \"1e0\"\n",
        "base = \"Track\"\nenv.motion = \"static\"\ntrain = { episodes = 2000.0 }\noptimizer.lr = 1\n",
    ];
    for text in variants {
        assert_eq!(load(text).unwrap(), clean, "{text}");
    }
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let cases: [(&[u8], &str); 9] = [
        (b"[trian]\nbatch = 4", "`train.batch`"),
        (b"batch = 4", "`train.batch`"),
        (b"My experiment\n[train]\nbatch = 4", "line 1"),
        (b"[train]\nbatch = 4\nBatch = 8", "twice"),
        (b"[train]\nbatch = 4.5", "train.batch"),
        (b"base = \"trak\"", "`track`"),
        (b"task = \"chess\"", "`task`"),
        (b"\xff\xfe[\0t\0", "UTF-8"),
        (b"", "no key"),
    ];
    for (bytes, cause) in cases {
        assert_refused(load(bytes), &["配置 1.toml", cause]);
    }
    assert_refused(load(vec![b'#'; 2 << 20]), &["1 MiB"]);
}

#[test]
fn a_bad_value_is_refused_by_name() {
    let cases: [(&str, &[&str]); 17] = [
        ("train.bacth=4", &["train.bacth", "`train.batch`"]),
        ("optimizer.beta_1=0.5", &["`optimizer.beta1`"]),
        ("train.batch", &["key=value"]),
        ("train.batch=0", &["train.batch"]),
        ("train.batch=-1", &["train.batch"]),
        ("train.batch=60000", &["train.batch", "GiB"]),
        ("model.hidden_units=1000000000", &["model.hidden_units", "4096"]),
        ("model.scales=64", &["model.scales"]),
        ("model.location_std=nan", &["model.location_std"]),
        ("env.motion=wobbly", &["env.motion", "variable"]),
        ("env.glimpses=3", &["env.glimpses", "does not apply"]),
        ("optimizer.beta2=1", &["optimizer.beta2"]),
        ("optimizer.lr=-0.1", &["optimizer.lr"]),
        ("optimizer.lr=NaN", &["optimizer.lr"]),
        ("optimizer.eps=0", &["optimizer.eps"]),
        ("optimizer.rule=gd", &["gd", "finite data set"]),
        ("optimizer.builtin=true optimizer.convention=textbook", &["optimizer.eps_root", "builtin"]),
    ];
    for (overrides, words) in cases {
        assert_refused(Config::load("track", &overrides.split(' ').collect::<Vec<_>>()), words);
    }
}

#[test]
fn an_ignored_key_gets_a_warning_only_if_the_user_set_it() {
    let dir = Workdir::new();
    dir.write("mine.toml", format!("{TINY}model.reach = 2").replace("model = {", "model.patch = 4\n#"));
    let log = dir.log("train mine.toml --set train.pool=3 --out run");
    assert!(log.contains("`model.reach` has no effect, since `model.matching` is 0"), "{log}");
    assert!(log.contains("`train.pool` has no effect, since `train.method` is not pool"), "{log}");
    assert_eq!(log.matches("no effect").count(), 2, "{log}");

    // The preset and the saved config hold such keys too.
    for line in ["train tiny.toml", "resume run", "eval run"] {
        assert!(!dir.log(line).contains("no effect"), "{line}");
    }
}

#[test]
fn ram_becomes_dram_and_says_why() {
    let dir = Workdir::new();
    let log = dir.log("train tiny.toml --set model.zoom=true --set env.max_steps=2 --out run");
    assert!(log.contains("`model.kind` is dram, since ram cannot do what `model.zoom` asks for"), "{log}");
    assert!(dir.text("run/config.toml").contains("kind = \"dram\""));
}

#[test]
fn a_key_that_the_scene_the_optimizer_or_the_command_ignores_is_named() {
    let dir = crate::video::generated_video("frames", 2, 1);
    let scene = "--set train.episodes=1 --set train.batch=1 --set eval.episodes=1 --set eval.validation=1";
    for (line, warning) in [
        (
            &*format!("train track-video {scene} --set env.folder=frames"),
            "`env.folder` has no effect, since `env.background`",
        ),
        (
            "train tiny.toml --set model.span=3 --out run",
            "`model.span` has no effect, since `model.kind` is ram",
        ),
        (
            "train tiny.toml --set optimizer.rho=0.5",
            "`optimizer.rho` has no effect, since `optimizer.rule` is adam",
        ),
        ("eval run --set optimizer.lr=1", "`optimizer.lr` has no effect, since only training"),
        ("track builtin frames --box 9,9,9,9 --out boxes --set env.spin=0.5", "`env.spin` has no effect"),
        (
            "bench digits:1 --set model.kind=fc --set model.patch=4",
            "`model.patch` has no effect, since `model.kind` is fc",
        ),
        (
            "sweep tiny.toml --seeds 1 --grid env.lit=1,2 --out sweep",
            "`env.lit` has no effect, since `env.dark` is 0",
        ),
    ] {
        let log = dir.log(line);
        assert!(log.contains(warning) && log.matches("no effect").count() == 1, "{line}: {log}");
    }
    assert!(dir.text("sweep/report.html").contains("no effect"));
}

#[test]
fn only_a_near_key_is_suggested() {
    for (key, is_near) in
        [("env.gym", false), ("xyzzy.plugh", false), ("env.glimpse", true), ("model.hidden", true)]
    {
        let message = format!("{:#}", Config::load("mnist", &[format!("{key}=1")]).unwrap_err());
        assert_eq!(message.contains("nearest"), is_near, "{message}");
    }
}

#[test]
fn arguments_of_an_environment_keep_their_letter_case_and_their_types() {
    let file = "base = 'ppo'\n[Env.Kwargs]\nmapName = '4X4'\ncount = '7'\nslippery = false\nlimits = { Low = [1, 2.5] }";
    let overrides = [
        "ENV.kwargs.mapName=4X4",
        "env.kwargs.count='7'",
        "env.kwargs.slippery=False",
        "env.kwargs.limits={Low=[1,2.5]}",
    ];
    let config = load(file).unwrap();
    assert_eq!(Config::load("ppo", &overrides).unwrap(), config);
    assert_eq!(load(config.to_toml()).unwrap(), config);
    assert!(["mapName = \"4X4\"", "count = \"7\"", "Low"].iter().all(|text| config.to_toml().contains(text)));
    let without_base = load("env.gym = 'CartPole-v1'\nppo.epochs = 2").unwrap();
    assert_eq!(without_base, Config::load("ppo", &["ppo.epochs=2"]).unwrap());
    assert_refused(config.with(&["env.kwargs=3"]), &["env.kwargs.NAME"]);
    assert_refused(config.with(&["env.kwargs.g=inf"]), &["env.kwargs.g", "finite"]);
    assert_refused(Config::load("track", &["env.kwargs.g=1"]), &["env.kwargs.g", "does not apply"]);
}

#[test]
fn the_manual_shows_the_keys_as_they_are_declared() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
    if std::env::var_os("FOVEATE_WRITE_KEYS").is_some() {
        std::fs::write(page, key_reference().unwrap()).unwrap();
    }
    assert!(
        std::fs::read_to_string(page).unwrap() == key_reference().unwrap(),
        "set FOVEATE_WRITE_KEYS=1 to rewrite it"
    );
}
