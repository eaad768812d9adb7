//! The flags that say whether a file's convention counts.

/// Of `--raw` and `--decode`, the last one counts.
#[derive(clap::Args, Clone, Copy)]
pub struct Rules {
    /// Take values and names as they are stored, by the rules of plain HDF5
    #[arg(long, overrides_with = "decode")]
    pub raw: bool,
    /// Follow the file's convention: netCDF's masks, scales and times, MATLAB's arrays, PyTables' tables [default]
    #[arg(long, overrides_with = "raw")]
    pub decode: bool,
}

/// For the subcommands that always take a file as it is stored, so that a script can pass `--raw` to any.
#[derive(clap::Args)]
pub struct AlwaysRaw {
    /// Take the file as it is stored, as this subcommand always does
    #[arg(long)]
    raw: bool,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Decoding {
    #[command(flatten)]
    pub rules: Rules,
    /// In NumPy's files, take V2 for bfloat16 as ml_dtypes does, and write bfloat16 as V2 instead of widening it
    #[arg(long)]
    pub bfloat16: bool,
}

impl From<Rules> for Decoding {
    fn from(rules: Rules) -> Self {
        Self { rules, bfloat16: false }
    }
}

/// How much of a file is decoded.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The arrays stay as they are stored. That suits a listing, since some have to be read to be decoded.
    Names,
    /// Only MATLAB's values. All else stays as it is stored, which suits a copy that keeps the attributes for its meaning.
    Matlab,
    /// All values, but netCDF's times stay numbers to calculate with.
    Numbers,
    /// Times are `datetime64` where that has their calendar.
    Values,
    /// The times of other calendars are dates too, as text.
    Text,
}
