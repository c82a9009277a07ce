//! Notices when a file that isn't open, such as an import, changes, appears or goes.

use std::collections::HashMap;
use std::time::SystemTime;

use analysis::File;

use super::workspace::Workspace;

#[derive(Default)]
pub struct Disk {
    /// Each file's time and length when it was last read, if it existed.
    stamps: HashMap<File, Option<(SystemTime, u64)>>,
}

impl Disk {
    /// Tells whether anything changed.
    pub fn refresh(&mut self, workspace: &mut Workspace) -> bool {
        let mut changed = false;
        for file in workspace.db.known_files() {
            if file.embedded(&workspace.db) || workspace.version(file).is_some() {
                continue;
            }
            let metadata = file.path(&workspace.db).metadata().ok();
            let stamp = metadata.and_then(|it| Some((it.modified().ok()?, it.len())));
            if self.stamps.insert(file, stamp) != Some(stamp) {
                changed |= workspace.db.reload(file);
            }
        }
        changed
    }
}
