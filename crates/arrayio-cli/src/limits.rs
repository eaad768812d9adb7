//! The flags that loosen or tighten what a file may ask for.

use arrayio::h5::{self, Locking, OtherFiles};
use arrayio::{File, Limit, Limits, OpenOptions};

const NAMES: [(&str, Limit); 8] = [
    ("header-bytes", Limit::HeaderBytes),
    ("type-depth", Limit::TypeDepth),
    ("tree-depth", Limit::TreeDepth),
    ("link-hops", Limit::LinkHops),
    ("virtual-depth", Limit::VirtualDepth),
    ("chunk-bytes", Limit::ChunkBytes),
    ("read-bytes", Limit::ReadBytes),
    ("repeated-bytes", Limit::RepeatedBytes),
];

/// What the library's messages recommend, and the flags for that.
const FLAGS: &[(&str, &str)] = &[
    ("OpenOptions::other_files", "--other-files"),
    ("OpenOptions::salvage", "`convert --salvage`"),
    ("OpenOptions::fill_missing", "--fill-missing"),
    ("Editor::raw", "--raw"),
    ("Editor::remove with force", "--force"),
    ("Locking::Off", "--read-locked"),
    ("RepairOptions::force", "--force"),
    ("`storage_for`", "--storage-for"),
    ("`JoinOptions::keep_order`", "--keep-order"),
    ("`Writer::copy`", "`arrayio convert`"),
    ("`ReferenceSet::concat`", "--concat"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Safety {
    /// Change a limit, as in chunk-bytes=8G
    ///
    /// NAME is header-bytes, type-depth, tree-depth, link-hops, virtual-depth, chunk-bytes, read-bytes or repeated-bytes.
    /// An error names the limit that a file exceeds.
    #[arg(long, global = true, value_name = "NAME=N", value_parser = limit)]
    limit: Vec<(Limit, u64)>,
    /// Which files an HDF5 file may open: never, own-folder, anywhere, or a folder's path [default: $ARRAYIO_OTHER_FILES, or own-folder]
    ///
    /// A file that is read from a URL opens no other files by default. This option can allow local ones, but never a URL.
    #[arg(long, global = true, value_name = "WHERE", value_parser = other_files)]
    other_files: Option<OtherFiles>,
    /// Read fill values for a missing source of a virtual dataset, and zeros for the rest of an external file that is too short
    #[arg(long, global = true)]
    fill_missing: bool,
    /// Read a file that its writer has locked, which can show zeros for what libhdf5 has not flushed
    #[arg(long, global = true)]
    read_locked: bool,
}

impl Safety {
    pub fn options(&self) -> OpenOptions {
        File::options().hdf5(|_| self.hdf5_options()).limits(self.limits())
    }

    pub fn hdf5_options(&self) -> h5::OpenOptions {
        let other_files = self.other_files.clone().unwrap_or_else(OtherFiles::from_environment);
        let options = h5::File::options().limits(self.limits()).other_files(other_files);
        let options = options.fill_missing(self.fill_missing);
        if self.read_locked { options.locking(Locking::Off) } else { options }
    }

    pub fn fills_missing(&self) -> bool {
        self.fill_missing
    }

    fn limits(&self) -> Limits {
        self.limit.iter().fold(Limits::default(), |limits, &(limit, value)| limits.with(limit, value))
    }
}

fn limit(text: &str) -> Result<(Limit, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N")?;
    let known = NAMES.iter().find(|(known, _)| *known == name);
    let (_, limit) = known.ok_or_else(|| format!("the limits are {}", NAMES.map(|(name, _)| name).join(", ")))?;
    Ok((*limit, size(value)?))
}

pub fn size(value: &str) -> Result<u64, &'static str> {
    let units = [('K', 10), ('M', 20), ('G', 30), ('T', 40)].into_iter();
    let with_unit = units.filter_map(|(unit, shift)| Some((value.strip_suffix(unit)?, shift))).next();
    let (digits, shift) = with_unit.unwrap_or((value, 0));
    let value = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(1 << shift));
    value.ok_or("N is a whole number, which may end in K, M, G or T")
}

fn other_files(text: &str) -> Result<OtherFiles, &'static str> {
    match text {
        "never" => Ok(OtherFiles::Never),
        "own-folder" => Ok(OtherFiles::InOwnFolder),
        "anywhere" => Ok(OtherFiles::Anywhere),
        folder if std::path::Path::new(folder).is_dir() => Ok(OtherFiles::InFolder(folder.into())),
        _ => Err("expected never, own-folder, anywhere, or a folder that exists"),
    }
}

/// Replaces the calls that the library's errors recommend by the flags that make them.
pub fn with_flags(message: String) -> String {
    let message = NAMES.iter().fold(message, |message, (name, limit)| {
        message.replace(&format!("Limits::with(Limit::{limit:?}, ..)"), &format!("--limit {name}=N"))
    });
    FLAGS.iter().fold(message, |message, (call, flag)| message.replace(call, flag))
}
