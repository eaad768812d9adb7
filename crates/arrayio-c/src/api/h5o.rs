//! Objects of any kind.

use arrayio::h5::CopyEvent;
use arrayio::{ErrorKind, Reference};

use super::h5l;
use super::h5o_info::Token;
use super::places::{new_place, nth_link, object_at};
use super::prelude::*;
use crate::c::runtime;
use crate::failure::shown;
use crate::files::Node;
use crate::properties::settings::COPY_FLAGS;
use crate::references;

// The flags `H5O_COPY_*`.
const SHALLOW: u64 = 0x01;
const EXPAND_SOFT: u64 = 0x02;
const EXPAND_EXTERNAL: u64 = 0x04;
const EXPAND_REFERENCES: u64 = 0x08;
const WITHOUT_ATTRIBUTES: u64 = 0x10;

pub fn set_comment(object: &Node, comment: &Text) -> Result<()> {
    object.edit(|writer, object| writer.set_comment(object, comment.optional().unwrap_or_default()))
}

/// As in libhdf5, a comment that fills the room gets no terminator. h5dump and h5ls rely on that.
pub fn get_comment(object: &Node, comment: &Out<u8>, room: usize) -> Result<isize> {
    object.view(|object| {
        let text = object.comment().unwrap_or_default();
        comment.set_all(text.iter().copied().chain([0]).take(room));
        Ok(text.len() as isize)
    })
}

/// The writer leaves user-defined links out of a copy with a note, which a C program would never see.
fn refuse_lost_links(event: CopyEvent<'_>) -> Result<()> {
    match event {
        CopyEvent::UserDefinedLink(path) => {
            Err(error!(Unsupported, "the user-defined link {} cannot be copied", shown(path)))
        }
        _ => Ok(()),
    }
}

fn open_at(location: Id, address: u64) -> Result<Id> {
    ids::add_object(references::follow(&*ids::location(location)?, &Reference::from_address(address))?)
}

export!(
    fn H5Oopen(location: Id, path: Text) -> Result<Id> {
        ids::add_object(object_at(location, &path)?)
    }

    fn H5Oopen_by_idx(location: Id, path: Text, index: i32, order: i32, n: u64) -> Result<Id> {
        let (group, link) = nth_link(location, &path, index, order, n)?;
        ids::add_object(group.open(link.name.as_bytes())?)
    }

    fn H5Oopen_by_addr(location: Id, address: u64) -> Result<Id> {
        open_at(location, address)
    }

    fn H5Oopen_by_token(location: Id, token: Token) -> Result<Id> {
        open_at(location, token.address())
    }

    fn H5Oclose(object: Id) -> Result<()> {
        let is_object = matches!(object.kind(), IdKind::GROUP | IdKind::DATASET | IdKind::TYPE);
        ensure!(
            is_object && !ids::is_predefined(object),
            InvalidInput,
            "{} is not the identifier of an object",
            object.0
        );
        ids::release(object).map(drop)
    }

    fn H5Oexists_by_name(location: Id, path: Text) -> Result<bool> {
        match object_at(location, &path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            found => found.map(|_| true),
        }
    }

    fn H5Olink(object: Id, location: Id, path: Text, creation: Id) -> Result<()> {
        h5l::link_to(&*ids::location(object)?, location, &path, creation)
    }

    fn H5Ocopy(location: Id, path: Text, new_location: Id, new_path: Text, options: Id, creation: Id) -> Result<()> {
        let [flags] = ids::properties(options, Class::ObjectCopy)?.get(&COPY_FLAGS);
        let has = |flag| flags & flag != 0;
        let source = object_at(location, &path)?;
        let (group, name) = new_place(new_location, &new_path, creation)?;
        if source.handle().is_ok() {
            source.edit(|writer, source| writer.store_chunks_below(source))?;
        }
        let original = source.view(|object| Ok(object.clone()))?;
        group.edit(|writer, parent| {
            writer.check_name((parent, name))?;
            let copy =
                writer.copy((parent, name), &original).shallow(has(SHALLOW)).without_attrs(has(WITHOUT_ATTRIBUTES));
            let copy = copy.expand_soft(has(EXPAND_SOFT)).expand_external(has(EXPAND_EXTERNAL));
            let copy = copy.on_event(refuse_lost_links);
            copy.expand_refs(has(EXPAND_REFERENCES)).duplicate_referents(true).keep_virtual(true).create().map(drop)
        })
    }

    fn H5Oflush(object: Id) -> Result<()> {
        ids::location(object)?.file().flush()
    }

    fn H5Orefresh(object: Id) -> Result<()> {
        ids::location(object)?.refresh()
    }

    fn H5Oset_comment(object: Id, comment: Text) -> Result<()> {
        set_comment(&*ids::location(object)?, &comment)
    }

    fn H5Oset_comment_by_name(location: Id, path: Text, comment: Text) -> Result<()> {
        set_comment(&*object_at(location, &path)?, &comment)
    }

    fn H5Oget_comment(object: Id, comment: Out<u8>, room: usize) -> Result<isize> {
        get_comment(&*ids::location(object)?, &comment, room)
    }

    fn H5Oget_comment_by_name(location: Id, path: Text, comment: Out<u8>, room: usize) -> Result<isize> {
        get_comment(&*object_at(location, &path)?, &comment, room)
    }

    fn H5Otoken_cmp(_location: Id, first: In<Token>, second: In<Token>, order: Out<i32>) -> Result<()> {
        order.put(first.value()?.cmp(second.value()?) as i32)
    }

    fn H5Otoken_to_str(_location: Id, token: In<Token>, text: Out<Opaque>) -> Result<()> {
        ensure!(!text.is_null(), InvalidInput, "there is no room for the result");
        text.put(runtime::duplicate(token.value()?.address().to_string().as_bytes())?)
    }

    fn H5Otoken_from_str(_location: Id, text: Text, token: Out<Token>) -> Result<()> {
        token.put(Token::new(text.utf8()?.parse().map_err(|_| error!(InvalidInput, "the text is not a token"))?))
    }

    fn H5VLnative_addr_to_token(_location: Id, address: u64, token: Out<Token>) -> Result<()> {
        token.put(Token::new(address))
    }

    fn H5VLnative_token_to_addr(_location: Id, token: Token, address: Out<u64>) -> Result<()> {
        address.put(token.address())
    }
);
