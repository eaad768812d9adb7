//! The choice of the code that deflates and inflates.

/// A library to use in place of our own deflate. A cargo feature only compiles it in;
/// [`OpenOptions::prefer`](crate::OpenOptions::prefer) and [`Writer::prefer`](crate::Writer::prefer) select it.
///
/// ```
/// # #[cfg(feature = "flate2")]
/// let options = npz::File::options().prefer(npz::Backend::Flate2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The crate `flate2`.
    ///
    /// ```
    /// use npz::{Backend, File, MemorySource, ReadArray, Writer};
    ///
    /// let mut bytes = Vec::new();
    /// let mut writer = Writer::new(&mut bytes).prefer(Backend::Flate2);
    /// writer.array("counts").deflate(6).write([1u8, 2, 3])?;
    /// writer.finish()?;
    /// let file = File::options().prefer(Backend::Flate2).open_source(MemorySource::new(bytes), "counts.npz")?;
    /// assert_eq!(file.array("counts")?.read::<u8>()?[..], [1, 2, 3]);
    /// # Ok::<(), npz::Error>(())
    /// ```
    #[cfg(feature = "flate2")]
    Flate2,
}

impl Backend {
    pub(crate) fn codec(choice: Option<Self>) -> array_deflate::Backend {
        match choice {
            None => array_deflate::Backend::Own,
            #[cfg(feature = "flate2")]
            Some(Self::Flate2) => array_deflate::Backend::Flate2,
        }
    }
}
