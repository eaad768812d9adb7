//! The pending changes to the links of one group, which are in a symbol table, in its header, or in dense storage.

use array_core::Result;
use array_core::internal::{bail, ensure};
use foldhash::HashSet;
use h5_format::message::{GroupInfo, Link, LinkInfo, LinkTarget, MessageFlags, MessageType, SymbolTable};
use h5_format::object_header::HeaderFormat;
use h5_format::{Address, Encoder};
use h5_read::editing::Header;
use indexmap::IndexMap;

use super::Found;
use crate::index::{Dense, DenseKind, symbol_table};
use crate::store::Format;
use crate::store::{BlockList, Disk, Messages, first_message};

/// The most that a link message has beside its name and target.
const MESSAGE_OVERHEAD: usize = 32;
/// What a pending link takes in memory beside those, up to the end of its staging.
const LINK_WEIGHT: usize = 256;

#[derive(Clone)]
pub enum Target {
    Hard(Found),
    Soft(Box<[u8]>),
    External(Box<ExternalTarget>),
    /// The class and its data.
    UserDefined(u8, Box<[u8]>),
}

#[derive(Clone)]
pub struct ExternalTarget {
    pub file: Vec<u8>,
    pub path: Vec<u8>,
}

impl Target {
    pub fn external(file: Vec<u8>, path: Vec<u8>) -> Self {
        Self::External(Box::new(ExternalTarget { file, path }))
    }

    fn stored(link: h5_read::Link) -> Result<Self> {
        Ok(match link {
            h5_read::Link::Hard(id) => Self::Hard(Found::Stored(Address(id.address()))),
            h5_read::Link::Soft(path) => Self::Soft(path.into()),
            h5_read::Link::External { file, path } => Self::external(file, path),
            h5_read::Link::UserDefined { kind, data } => Self::UserDefined(kind, data.into()),
            _ => bail!(Unsupported, "a link of this kind cannot be written"),
        })
    }

    /// The bytes of text that it takes.
    fn len(&self) -> usize {
        match self {
            Self::Hard(_) => 0,
            Self::Soft(data) | Self::UserDefined(_, data) => data.len(),
            Self::External(to) => to.file.len() + to.path.len() + 3,
        }
    }

    pub fn validate(&self) -> Result<()> {
        let is_text = |text: &[u8]| !text.is_empty() && !text.contains(&0);
        let is_valid = match self {
            Self::Hard(_) | Self::UserDefined(..) => true,
            Self::Soft(path) => is_text(path),
            Self::External(to) => is_text(&to.file) && is_text(&to.path),
        };
        ensure!(is_valid, InvalidInput, "a link's target cannot be empty or hold a NUL");
        ensure!(self.len() <= u16::MAX.into(), InvalidInput, "a link's target cannot take {} bytes", self.len());
        Ok(())
    }

    fn for_message(&self, address_of: &dyn Fn(Found) -> Address) -> LinkTarget<'_> {
        match self {
            Self::Hard(object) => LinkTarget::Hard(address_of(*object)),
            Self::Soft(path) => LinkTarget::Soft(path),
            Self::External(to) => LinkTarget::External { file: &to.file, path: &to.path },
            Self::UserDefined(kind, data) => LinkTarget::UserDefined { kind: *kind, data },
        }
    }
}

#[derive(Clone, Copy)]
enum Style {
    /// `None` until a new one is stored.
    Table(Option<SymbolTable>),
    Messages(LinkInfo),
}

pub struct Links {
    style: Style,
    /// The links that no table or dense storage has, with their place in the creation order. That includes all that
    /// are in the header.
    added: IndexMap<Box<[u8]>, (Target, u64), foldhash::fast::RandomState>,
    /// The names to take out of the table or the dense storage, before any are added.
    removed: HashSet<Box<[u8]>>,
}

impl Links {
    pub fn new(format: Format, tracks_order: bool) -> Self {
        Self::with_style(match format {
            Format::Classic if !tracks_order => Style::Table(None),
            _ => Style::Messages(LinkInfo {
                next_order: tracks_order.then_some(0),
                order_indexed: tracks_order,
                dense: None,
            }),
        })
    }

    fn with_style(style: Style) -> Self {
        Self { style, added: IndexMap::default(), removed: HashSet::default() }
    }

    pub fn load(group: &Header, disk: &Disk) -> Result<Self> {
        let Some(info) = link_info(group, disk)? else {
            return Ok(Self::with_style(Style::Table(Some(disk.snapshot()?.symbol_table(group)?))));
        };
        let mut links = Self::with_style(Style::Messages(info));
        if info.dense.is_none() {
            links.take_over(group, disk)?;
        }
        Ok(links)
    }

    /// Makes the stored links pending ones.
    fn take_over(&mut self, group: &Header, disk: &Disk) -> Result<()> {
        for (name, link, order) in disk.snapshot()?.links(group)? {
            if !self.removed.contains(&name[..]) {
                self.added.insert(name.into(), (Target::stored(link)?, order));
            }
        }
        self.added.sort_by(|_, (_, a), _, (_, b)| a.cmp(b));
        Ok(())
    }

    pub fn tracks_order(group: &Header, disk: &Disk) -> Result<bool> {
        Ok(link_info(group, disk)?.is_some_and(|info| info.next_order.is_some()))
    }

    /// `None` if the object is no group.
    pub fn find_stored(group: &Header, name: &[u8], disk: &Disk) -> Option<Result<Option<Target>>> {
        group.is_group().then(|| disk.snapshot()?.find_link(group, name)?.map(Target::stored).transpose())
    }

    pub fn find(&self, name: &[u8], stored: Option<&Header>, disk: &Disk) -> Result<Option<Target>> {
        if let Some((target, _)) = self.added.get(name) {
            return Ok(Some(target.clone()));
        }
        match stored {
            Some(group) if self.has_index() && !self.removed.contains(name) => {
                Self::find_stored(group, name, disk).unwrap_or(Ok(None))
            }
            _ => Ok(None),
        }
    }

    fn has_index(&self) -> bool {
        matches!(self.style, Style::Table(Some(_)) | Style::Messages(LinkInfo { dense: Some(_), .. }))
    }

    /// `count_stored` tells how many links the file has for the group.
    pub fn count(&self, count_stored: impl FnOnce() -> Result<usize>) -> Result<usize> {
        let indexed = if self.has_index() { count_stored()? } else { 0 };
        Ok(indexed.saturating_sub(self.removed.len()) + self.added.len())
    }

    /// `name` is valid and new.
    pub fn insert(&mut self, name: &[u8], target: Target, disk: &mut Disk) {
        disk.budget_mut().charge(LINK_WEIGHT + name.len() + target.len());
        let order = match &mut self.style {
            Style::Messages(LinkInfo { next_order: Some(next), .. }) => std::mem::replace(next, next.saturating_add(1)),
            _ => 0,
        };
        self.added.insert(name.into(), (target, order));
    }

    /// The group has `name`.
    pub fn remove(&mut self, name: &[u8], disk: &mut Disk) {
        if self.added.swap_remove(name).is_none() {
            disk.budget_mut().charge(LINK_WEIGHT + name.len());
            self.removed.insert(name.into());
        }
    }

    pub fn stage(
        mut self,
        stored: Option<&Header>,
        address_of: &dyn Fn(Found) -> Address,
        out: &mut Messages,
        disk: &mut Disk,
    ) -> Result<()> {
        let table = match self.style {
            Style::Messages(info) => return self.stage_messages(info, stored, address_of, out, disk),
            Style::Table(table) => table,
        };
        if self.added.values().all(|(target, _)| matches!(target, Target::Hard(_) | Target::Soft(_))) {
            let added: Vec<_> = self.messages(false, address_of).collect();
            let table = symbol_table::update(table, self.removed_in_order(), &added, disk)?;
            return out.push(MessageType::SYMBOL_TABLE, MessageFlags::NONE, |e| table.encode(e));
        }
        // A symbol table holds no other kinds of link.
        if let (Some(table), Some(group)) = (table, stored) {
            self.take_over(group, disk)?;
            let mut listed = BlockList::new(disk);
            symbol_table::list_blocks(table, disk, &mut listed)?;
            listed.release(disk)?;
            disk.forget_table_of(group.address);
        }
        self.stage_messages(LinkInfo::default(), stored, address_of, out, disk)
    }

    fn removed_in_order(&self) -> Vec<&[u8]> {
        let mut names: Vec<_> = self.removed.iter().map(|name| &**name).collect();
        names.sort_unstable();
        names
    }

    fn messages<'a>(
        &'a self,
        has_order: bool,
        address_of: &dyn Fn(Found) -> Address,
    ) -> impl Iterator<Item = Link<'a>> {
        self.added.iter().map(move |(name, (target, order))| Link {
            name,
            creation_order: has_order.then_some(*order),
            target: target.for_message(address_of),
        })
    }

    fn stage_messages(
        &self,
        mut info: LinkInfo,
        stored: Option<&Header>,
        address_of: &dyn Fn(Found) -> Address,
        out: &mut Messages,
        disk: &mut Disk,
    ) -> Result<()> {
        let settings = stored
            .map_or(Ok(None), |group| first_message(group, MessageType::GROUP_INFO, disk.sizes(), GroupInfo::decode))?;
        let is_long = |(name, (target, _)): (&[u8], &(Target, u64))| {
            name.len() + target.len() + MESSAGE_OVERHEAD > HeaderFormat::MAX_MESSAGE_SIZE
        };
        let fits_header = self.added.len() <= settings.unwrap_or(GroupInfo::DEFAULT).max_compact.into()
            && !self.added.iter().any(|(name, link)| is_long((name, link)));
        let mut messages = self.messages(info.next_order.is_some(), address_of);
        if info.dense.is_some() || !fits_header {
            let mut dense = Dense::open_or_new(DenseKind::Links, info.dense, info.order_indexed, disk)?;
            if info.dense.is_some() {
                dense.remove(self.removed_in_order().into_iter(), disk)?;
            }
            dense.insert_links(&mut messages, disk)?;
            info.dense = dense.write(disk)?;
        }
        out.push(MessageType::LINK_INFO, MessageFlags::NONE, |e| info.encode(e))?;
        if settings.is_none() {
            out.push(MessageType::GROUP_INFO, MessageFlags::CONSTANT, GroupInfo::encode_default)?;
        }
        let mut bytes = Vec::new();
        messages.try_for_each(|link| {
            bytes.clear();
            link.encode(&mut Encoder::new(&mut bytes, disk.sizes()))?;
            out.push(MessageType::LINK, MessageFlags::NONE, |e| _ = e.bytes(&bytes))
        })
    }
}

pub fn link_info(group: &Header, disk: &Disk) -> Result<Option<LinkInfo>> {
    first_message(group, MessageType::LINK_INFO, disk.sizes(), LinkInfo::decode)
}
