//! What a file has beside its contents: an owner, a group, a mode, an ACL, extended attributes and names.

use std::fs::{File, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

/// Options that make a file for this user alone. A mode that was narrowed later would not lock out whoever had opened
/// the file by then.
#[cfg(unix)]
pub(super) fn private_like(old: &File) -> io::Result<OpenOptions> {
    Ok(File::options().mode(old.metadata()?.mode() & 0o600).clone())
}

#[cfg(not(unix))]
pub(super) fn private_like(_: &File) -> io::Result<OpenOptions> {
    Ok(File::options())
}

#[cfg(unix)]
pub(super) fn has_other_names(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.nlink() > 1)
}

#[cfg(not(unix))]
pub(super) fn has_other_names(_: &File) -> io::Result<bool> {
    Ok(false)
}

/// The mode comes last, so that after a failure it lets in no group but the right one.
pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
    let wanted = old.metadata()?;
    let found = new.metadata()?;
    #[cfg(unix)]
    if (found.uid(), found.gid()) != (wanted.uid(), wanted.gid()) {
        fchown(new, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    #[cfg(unix)]
    copy_extended_attributes(old, new)?;
    // Some file systems have one mode for all files, and refuse any call to change it.
    if found.permissions() != wanted.permissions() || new.metadata()?.permissions() != wanted.permissions() {
        new.set_permissions(wanted.permissions())?;
    }
    Ok(())
}

/// A Linux ACL is one of them.
#[cfg(unix)]
fn copy_extended_attributes(old: &File, new: &File) -> io::Result<()> {
    use xattr::FileExt;

    /// These vouch for the old contents, and the kernel drops or renews them on any write.
    const OF_CONTENTS: [&str; 3] = ["security.capability", "security.ima", "security.evm"];

    let names = |file: &File| match file.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        names => names.map(|names| names.filter(|name| OF_CONTENTS.iter().all(|other| name != other)).collect()),
    };
    // A new file inherits the default ACL of its folder, which the old one may lack.
    for name in [names(old)?, names(new)?].concat() {
        match old.get_xattr(&name)? {
            value if value == new.get_xattr(&name)? => {}
            Some(value) => new.set_xattr(name, &value)?,
            None => new.remove_xattr(name)?,
        }
    }
    Ok(())
}
