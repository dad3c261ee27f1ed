//! Groups the commands in `--help`, and gives each an example.

use clap::{Command, CommandFactory};

use super::arguments::Arguments;

/// An example begins with the name of its command.
const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Use an agent",
        &[
            "track pretrained clip.mp4 --box 310,130,100,260 --out boxes.txt",
            "label clip.mp4 --prompts prompts.csv",
            "dataset clip.mp4 tracks.csv --format yolo --out dogs",
            "follow builtin clip.mp4 --box 310,130,100,260 --aspect 9:16 --out vertical.mp4",
            "frame clip.mp4 --out first.png",
            "sample --out sample.mp4",
            "predict runs/pets new/ --csv labels.csv",
            "detect runs/signs street.jpg --csv signs.csv",
            "play runs/catch --out catch.gif",
        ],
    ),
    (
        "Train",
        &[
            "train photos --set env.folder=pets --out runs/pets",
            "resume runs/track --set train.episodes=20000",
            "sweep track --grid optimizer.lr=0.001,0.01 --out sweeps/lr",
            "solve gridworld --method q-learning",
        ],
    ),
    (
        "Judge a result",
        &[
            "eval runs/track --set env.motion=variable",
            "score boxes.txt groundtruth_rect.txt",
            "show runs/track",
            "export runs/track --out agent.safetensors",
            "reproduce tracking --seeds 3",
        ],
    ),
    ("Study optimizers", &["compare adam", "race rosenbrock", "optimize adam --gradients steps.json"]),
    ("Set up", &["presets track", "devices", "check --device wgpu", "bench track:128", "completions bash"]),
];

/// The parser of the command line, with its help.
pub fn command() -> Command {
    let mut command = Arguments::command();
    let styles = command.get_styles().clone();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut list = String::new();
    for (title, examples) in GROUPS {
        list += &format!("{header}{title}:{header:#}\n");
        for example in examples {
            let name = example.split(' ').next().unwrap_or_default();
            command = command.mut_subcommand(name, |subcommand| {
                let about = subcommand.get_about().expect("every command has a summary");
                list += &format!("  {literal}{name:<12}{literal:#} {about}\n{:17}foveate {example}\n", "");
                subcommand.after_help(format!("{header}Example:{header:#}\n  foveate {example}"))
            });
        }
        list += "\n";
    }
    let options = format!("{header}Options of every command:{header:#}\n{{options}}");
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        let parse = |example: &&str| {
            command().try_get_matches_from(["foveate"].into_iter().chain(example.split(' '))).unwrap()
        };
        let shown = Vec::from_iter(GROUPS.iter().flat_map(|(_, examples)| examples.iter().map(parse)));
        for name in command().get_subcommands().map(Command::get_name) {
            assert!(shown.iter().any(|matches| matches.subcommand_name() == Some(name)), "{name}");
        }
    }
}
