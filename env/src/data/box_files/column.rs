//! What the name of a column says that it holds.

/// Words that add nothing to a name, as in `bb_left` or `x (px)`.
const FILLERS: [&str; 9] = ["bb", "bbox", "box", "bounding", "rect", "roi", "px", "pixel", "pixels"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    /// A measure along x (axis 0) or y (axis 1).
    Measure(usize, Measure),
    Frame,
    /// The row's number, as pandas and R write it.
    Index,
    Id,
    Confidence,
    Class,
    Angle,
    /// Whether a tracker has lost its object.
    Lost,
    /// Known, and of no use for scoring.
    Unused,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Start,
    End,
    Centre,
    Size,
    /// A bare `x` or `y`. It is the start unless another column is: MOTChallenge's are world coordinates.
    Position,
    /// As in `x1`.
    Corner(u8),
}

impl Column {
    /// The columns of a header, in any letter case and with any punctuation.
    pub(super) fn of_names(names: &[&str]) -> Vec<Self> {
        let names: Vec<String> = names.iter().map(|name| normalize(name)).collect();
        // Without `l`, a `t` is more likely the time than the top.
        let has_initials = names.iter().any(|name| name == "l");
        let column = |name: &String| match name.as_str() {
            "l" => Self::named("left"),
            "t" if has_initials => Self::named("top"),
            "r" if has_initials => Self::named("right"),
            "b" if has_initials => Self::named("bottom"),
            name => Self::named(name),
        };
        names.iter().map(column).collect()
    }

    fn named(name: &str) -> Self {
        match name {
            "left" => Self::Measure(0, Measure::Start),
            "top" => Self::Measure(1, Measure::Start),
            "right" => Self::Measure(0, Measure::End),
            "bottom" => Self::Measure(1, Measure::End),
            "w" | "width" => Self::Measure(0, Measure::Size),
            "h" | "height" => Self::Measure(1, Measure::Size),
            "frame" | "frames" | "frameid" | "frameidx" | "frameindex" | "frameno" | "framenr"
            | "framenum" | "framenumber" | "fid" | "imageid" => Self::Frame,
            "" | "index" | "idx" | "i" | "n" | "no" | "row" | "unnamed0" => Self::Index,
            "id" | "identity" | "identitynumber" | "track" | "trackid" | "trackerid" | "trackingid"
            | "tid" | "object" | "objectid" | "objid" | "target" | "targetid" | "personid" => Self::Id,
            "conf" | "confidence" | "confidencescore" | "score" | "flag" | "mark" | "consider"
            | "considered" | "active" | "valid" | "notignored" => Self::Confidence,
            "class" | "classid" | "cls" | "category" | "categoryid" => Self::Class,
            "angle" | "theta" | "rotation" => Self::Angle,
            "lost" => Self::Lost,
            "visibility" | "visibilityratio" | "vis" | "z" => Self::Unused,
            name => Self::coordinate(name).unwrap_or(Self::Unknown),
        }
    }

    /// An `x` or `y`, before or after what it measures.
    fn coordinate(name: &str) -> Option<Self> {
        let along = |axis: usize, letter: char| {
            let measure = match name.strip_prefix(letter).or_else(|| name.strip_suffix(letter))? {
                "" | "pos" | "position" => Measure::Position,
                "min" | "start" | "left" | "top" | "topleft" | "upperleft" | "tl" => Measure::Start,
                "max" | "end" | "right" | "bottom" | "bottomright" | "lowerright" | "br" => Measure::End,
                "c" | "centre" | "center" | "ctr" | "mid" => Measure::Centre,
                "size" => Measure::Size,
                number => Measure::Corner(number.parse().ok()?),
            };
            Some(Self::Measure(axis, measure))
        };
        along(0, 'x').or_else(|| along(1, 'y'))
    }
}

/// The letters and digits of a name, in lower case and without fillers.
fn normalize(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|character: char| !character.is_alphanumeric());
    let bare: String = words.filter(|word| !FILLERS.contains(word)).collect();
    if bare.is_empty() && name.contains(char::is_alphanumeric) { name } else { bare }
}
