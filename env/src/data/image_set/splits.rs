//! Gives each image its split, so that none is trained on and then tested: not as a copy, and not after files change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::file::{ImageFile, hash, name_hash, relative_name};
use crate::data::dataset::Split;
use crate::data::record::Fingerprint;

/// The most images with two classes that are named.
const MAX_NAMED: usize = 10;

/// The split of each of so many images of a class, in the order in which they are held out.
pub(crate) type Deal<'a> = &'a (dyn Fn(usize) -> Vec<Split> + Sync);

/// The files of a folder, with the hash of each one's contents.
pub(super) struct Splits<'a> {
    pub(super) root: &'a Path,
    pub(super) files: &'a mut [ImageFile],
    pub(super) contents: Vec<u64>,
}

impl Splits<'_> {
    /// It changes with any name or content.
    pub(super) fn digest(&self) -> u64 {
        let entry = |(file, content): (&ImageFile, &u64)| {
            format!("{} {content}\n", relative_name(self.root, &file.path))
        };
        hash(self.files.iter().zip(&self.contents).map(entry).collect::<String>())
    }

    /// Puts back each image that is known by its contents or else its name, and returns which those are.
    pub(super) fn restore(&mut self, earlier: &Fingerprint) -> Vec<bool> {
        if earlier.digest != self.digest() {
            let before: BTreeSet<&u64> = earlier.contents.0.iter().flatten().collect();
            let now: BTreeSet<&u64> = self.contents.iter().collect();
            tracing::warn!(
                "{}: the data changed since training, so scores do not compare with earlier ones. \
                 {} images are new, and {} are gone. Those known by content or name keep their splits, unless a folder gives one.",
                self.root.display(),
                now.difference(&before).count(),
                before.difference(&now).count()
            );
        }
        let [by_content, by_name] = [&earlier.contents, &earlier.names].map(|hashes| hashes.splits());
        let restore = |(file, content): (&mut ImageFile, &u64)| {
            let known = by_content.get(content).or(by_name.get(&name_hash(self.root, &file.path)));
            let known = known.filter(|_| !file.is_split_given);
            file.split = known.copied().unwrap_or(file.split);
            file.is_left_out = earlier.left_out.contains(&hash(relative_name(self.root, &file.path)));
            known.is_some()
        };
        self.files.iter_mut().zip(&self.contents).map(restore).collect()
    }

    /// For each file, whether it or one with the same bytes has no split given.
    pub(super) fn has_dealt_contents(&self) -> Vec<bool> {
        let dealt = self.files.iter().zip(&self.contents).filter(|(file, _)| !file.is_split_given);
        let dealt = BTreeSet::from_iter(dealt.map(|(_, content)| content));
        self.contents.iter().map(|content| dealt.contains(content)).collect()
    }

    /// Deals whole groups of copies, where `groups` has each file's first copy. Files that are `known` stay.
    pub(super) fn keep_copies_together(&mut self, groups: &[usize], known: &[bool], deal: Deal) {
        let files = &mut *self.files;
        let is_dealt = Vec::from_iter(files.iter().map(|file| !file.is_split_given));
        let dealt = || (0..groups.len()).filter(|&index| is_dealt[index]);

        // A group takes the place of its shortest name, which is likely the original's. So new copies move nothing.
        let mut leaders = BTreeMap::new();
        for index in dealt() {
            let leader = leaders.entry(groups[index]).or_insert(index);
            let rank = |index: usize| (files[index].path.as_os_str().len(), &files[index].path);
            *leader = std::cmp::min_by_key(*leader, index, |&index| rank(index));
        }
        let in_order = Vec::from_iter(dealt().filter(|index| leaders[&groups[*index]] == *index));
        let mut splits = BTreeMap::new();
        for class in in_order.chunk_by(|&a, &b| files[a].class == files[b].class) {
            splits.extend(class.iter().map(|&index| groups[index]).zip(deal(class.len())));
        }
        for split in Split::ALL.into_iter().rev() {
            let held = dealt().filter(|&index| known[index] && files[index].split == split);
            splits.extend(held.map(|index| (groups[index], split)));
        }
        for (index, file) in files.iter_mut().enumerate() {
            let of_group = splits.get(&groups[index]).copied();
            if is_dealt[index] && !known[index] {
                file.split = of_group.expect("its group was dealt");
            }
            file.is_left_out = of_group.is_some_and(|split| split != file.split);
        }
        self.name_conflicts(groups);
    }

    /// Adds the splits to those that the images have had.
    pub(super) fn record(&self, fingerprint: &mut Fingerprint) {
        fingerprint.digest = self.digest();
        fingerprint.left_out.clear();
        for (file, &content) in self.files.iter().zip(&self.contents) {
            if file.is_left_out {
                fingerprint.left_out.insert(hash(relative_name(self.root, &file.path)));
            } else {
                fingerprint.contents.0[file.split as usize].insert(content);
                fingerprint.names.0[file.split as usize].insert(name_hash(self.root, &file.path));
            }
        }
    }

    fn name_conflicts(&self, groups: &[usize]) {
        let pairs = self.files.iter().zip(groups).map(|(file, &first)| (&self.files[first], file));
        let conflicts = Vec::from_iter(pairs.filter(|(first, file)| first.class != file.class));
        for (first, file) in conflicts.iter().take(MAX_NAMED) {
            tracing::warn!(
                "{} and {} are one picture, under two classes",
                first.path.display(),
                file.path.display()
            );
        }
        if conflicts.len() > MAX_NAMED {
            tracing::warn!("{} more pictures are under two classes", conflicts.len() - MAX_NAMED);
        }
    }
}
