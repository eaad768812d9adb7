//! Tells the listener which other files the source names.

use array_core::Result;
use h5_read::{Link, Object, path};

use super::event::{CopyEvent, Reporter};
use super::manifest::{Manifest, Member};

pub fn report(manifest: &Manifest, reporter: &mut Reporter<'_>) -> Result<()> {
    for item in manifest.items() {
        let path = item.object.path_bytes();
        if let Object::Dataset(dataset) = &item.object {
            // Damaged mappings are reported when the dataset is copied.
            for mapping in dataset.virtual_sources().unwrap_or_default() {
                reporter.send(CopyEvent::OtherFile { path, file: mapping.file_name_bytes() })?;
            }
        }
        for (name, member) in &item.members {
            if let Member::Link(Link::External { file, .. }) = member {
                reporter.send(CopyEvent::OtherFile { path: &path::join(path, name), file })?;
            }
        }
    }
    Ok(())
}
