//! The subcommands that change an HDF5 file in place. Each call is one flush, which happens wholly or not at all.

mod append;
mod cp;
mod mv;
mod rm;
mod rows;
mod session;
mod set;

pub use self::append::Append;
pub use self::cp::Cp;
pub use self::mv::Mv;
pub use self::rm::Rm;
pub use self::set::Set;
