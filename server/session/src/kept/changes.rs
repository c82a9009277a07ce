//! Tells when the code that made a value has changed. It goes by the names that code mentions, so it
//! may find a change that didn't matter, but it checks no types and costs little.

use std::collections::{BTreeMap, HashMap};

use analysis::entries::{Item, LAST_RESULT, items};
use analysis::{Db, File};
use serde::{Deserialize, Serialize};

use super::{Logged, find};

/// Names, each with the digest that its definitions had.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Basis(BTreeMap<String, u64>);

/// What each name means now.
pub struct Definitions<'a> {
    log: &'a [Logged],
    in_files: HashMap<&'a str, Vec<&'a Item>>,
}

impl<'a> Definitions<'a> {
    pub fn new(db: &'a dyn Db, files: &[File], log: &'a [Logged]) -> Self {
        let mut in_files: HashMap<&str, Vec<&Item>> = HashMap::new();
        for item in files.iter().flat_map(|&file| items(db, file)) {
            item.names.iter().for_each(|name| in_files.entry(name).or_default().push(item));
        }
        Definitions { log, in_files }
    }

    /// With the same files, and a longer log.
    pub fn after<'b>(&self, log: &'b [Logged]) -> Definitions<'b>
    where
        'a: 'b,
    {
        Definitions { log, in_files: self.in_files.clone() }
    }

    /// All that an entry with these words may use, and all that made the values among that.
    pub fn basis<'w>(&'w self, words: impl IntoIterator<Item = &'w str>) -> Basis {
        let mut pending: Vec<(&str, bool)> = words.into_iter().map(|word| (word, true)).collect();
        let (mut own, mut inherited) = (BTreeMap::new(), BTreeMap::new());
        while let Some((word, sees_log)) = pending.pop() {
            let logged = find(self.log, word).filter(|_| sees_log);
            if let Some(Logged::Value(kept)) = logged {
                // Of two digests for one name, one is out of date, and that is the one to keep.
                for (name, &digest) in &kept.basis.0 {
                    if self.has_changed(name, digest) || !inherited.contains_key(name) {
                        inherited.insert(name.clone(), digest);
                    }
                }
                continue;
            }
            let key = if logged.is_some() { format!("{LOGGED}{word}") } else { word.into() };
            if self.digest(&key).is_none_or(|digest| own.insert(key, digest).is_some()) {
                continue;
            }
            match logged {
                Some(Logged::Code(code)) => {
                    pending.extend(code.words.iter().map(|it| (&**it, true)))
                }
                _ => {
                    let words = self.in_files[word].iter().flat_map(|item| &item.words);
                    pending.extend(words.map(|it| (&**it, false)));
                }
            }
        }
        own.extend(inherited);
        Basis(own)
    }

    pub fn is_current(&self, basis: &Basis) -> bool {
        !basis.0.iter().any(|(name, &digest)| self.has_changed(name, digest))
    }

    /// Giving an entry's name a value, or having another last result, changes no code.
    fn has_changed(&self, key: &str, digest: u64) -> bool {
        match (key.strip_prefix(LOGGED), self.digest(key)) {
            (Some(LAST_RESULT), _) | (Some(_), None) => false,
            (_, now) => now != Some(digest),
        }
    }

    fn digest(&self, key: &str) -> Option<u64> {
        match key.strip_prefix(LOGGED) {
            Some(name) => match find(self.log, name)? {
                Logged::Code(code) => Some(code.digest),
                Logged::Value(_) => None,
            },
            None => Some(
                self.in_files.get(key)?.iter().fold(0_u64, |all, it| all.wrapping_add(it.digest)),
            ),
        }
    }
}

/// Starts the key of a name that an entry defines, which a file may define too.
const LOGGED: char = ' ';
