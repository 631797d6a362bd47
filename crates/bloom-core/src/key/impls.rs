//! [`Key`] for the standard types.

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::marker::PhantomData;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use core::num::NonZero;
use core::time::Duration;

use super::{Encoder, Form, Key, KeyTypes};

macro_rules! word_keys {
    ($($integer:ty $({ $($extra:tt)* })?),*) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn encode(&self, fields: &mut Encoder<'_>) {
                fields.signed(*self as i128);
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                Form::Word(*self as u64)
            }

            $($($extra)*)?
        }
    )*};
}

word_keys!(bool, i8, i16, i32, i64, isize, u16, u32, u64, usize);
word_keys!(u8 {
    #[inline(always)]
    fn slice_as_bytes(slice: &[u8]) -> Option<&[u8]> {
        Some(slice)
    }
});

macro_rules! non_zero_keys {
    ($($integer:ty),*) => {$(
        impl Key for NonZero<$integer> {
            #[inline(always)]
            fn encode(&self, fields: &mut Encoder<'_>) {
                self.get().encode(fields);
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                Form::Word(self.get() as u64)
            }
        }
    )*};
}

non_zero_keys!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl Key for i128 {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.signed(*self);
    }
}

impl Key for u128 {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.unsigned(*self);
    }
}

impl Key for char {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.text(self.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

impl Key for Ipv4Addr {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.bytes(&self.octets());
    }
}

impl Key for Ipv6Addr {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.bytes(&self.octets());
    }
}

impl Key for IpAddr {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        match self {
            Self::V4(address) => address.encode(fields),
            Self::V6(address) => address.encode(fields),
        }
    }
}

/// Each of these types is encoded as the value on the right.
macro_rules! encoded_as {
    ($($owner:ty: |$this:ident| $value:expr;)*) => {$(
        impl Key for $owner {
            #[inline]
            fn encode(&self, fields: &mut Encoder<'_>) {
                let $this = self;
                $value.encode(fields);
            }
        }
    )*};
}

encoded_as! {
    SocketAddr: |address| (address.ip(), address.port());
    SocketAddrV4: |address| (address.ip(), address.port());
    SocketAddrV6: |address| (address.ip(), address.port());
    Duration: |duration| (duration.as_secs(), duration.subsec_nanos());
    NonZero<i128>: |integer| integer.get();
    NonZero<u128>: |integer| integer.get();
}

impl<T: Key> Key for [T] {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        match T::slice_as_bytes(self) {
            Some(bytes) => fields.text(bytes),
            None => fields.record(|fields| self.iter().for_each(|item| item.encode(fields))),
        }
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        T::slice_as_bytes(self).map_or(Form::Encoded, Form::Bytes)
    }

    #[inline(always)]
    fn types(&self) -> KeyTypes {
        const {
            assert!(
                size_of::<T>() == 1,
                "a list is not one key: use `insert_many` or `contains_many` for its items, or wrap \
                 it in `Whole` if the whole list is the key"
            );
        }
        self.form().types()
    }
}

impl<T: ?Sized> Key for PhantomData<T> {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        ().encode(fields);
    }
}

impl<T: Key> Key for Option<T> {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.record(|fields| self.iter().for_each(|item| item.encode(fields)));
    }

    fn types(&self) -> KeyTypes {
        // This assertion always fails, so using an `Option` as a whole key stops the build. It must
        // mention `T`, or an optimised build would evaluate it even in programs that never call
        // this.
        const {
            assert!(
                size_of::<T>() == usize::MAX,
                "an `Option` is not the key that it holds: unwrap it, or wrap it in `Whole` if `None` \
                 is a key too"
            );
        }
        KeyTypes::UNKNOWN
    }
}

/// Each of these types is the same key as the view of it on the right.
macro_rules! same_key_as {
    ($($(#[$condition:meta])? [$($generics:tt)*] $owner:ty: |$this:ident| $view:expr;)*) => {$(
        $(#[$condition])?
        impl<$($generics)*> Key for $owner {
            #[inline(always)]
            fn encode(&self, fields: &mut Encoder<'_>) {
                let $this = self;
                Key::encode($view, fields);
            }

            #[inline(always)]
            fn form(&self) -> Form<'_> {
                let $this = self;
                Key::form($view)
            }

            #[inline(always)]
            fn types(&self) -> KeyTypes {
                let $this = self;
                Key::types($view)
            }
        }
    )*};
}

same_key_as! {
    [] str: |text| text.as_bytes();
    [] String: |text| text.as_bytes();
    [T: Key] Vec<T>: |items| items.as_slice();
    [T: Key, const N: usize] [T; N]: |items| items.as_slice();
    [T: Key + ?Sized] &T: |pointer| &**pointer;
    [T: Key + ?Sized] &mut T: |pointer| &**pointer;
    [T: Key + ?Sized] Box<T>: |pointer| &**pointer;
    [T: Key + ?Sized] Rc<T>: |pointer| &**pointer;
    #[cfg(target_has_atomic = "ptr")]
    [T: Key + ?Sized] alloc::sync::Arc<T>: |pointer| &**pointer;
    [T: Key + ToOwned + ?Sized] Cow<'_, T>: |pointer| &**pointer;
    #[cfg(feature = "std")]
    [] std::ffi::OsStr: |text| text.as_encoded_bytes();
    #[cfg(feature = "std")]
    [] std::ffi::OsString: |text| text.as_os_str();
    #[cfg(feature = "std")]
    [] std::path::Path: |path| path.as_os_str();
    #[cfg(feature = "std")]
    [] std::path::PathBuf: |path| path.as_os_str();
    #[cfg(feature = "bytes")]
    [] bytes::Bytes: |bytes| &bytes[..];
    #[cfg(feature = "bytes")]
    [] bytes::BytesMut: |bytes| &bytes[..];
}

#[cfg(feature = "uuid")]
impl Key for uuid::Uuid {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.binary(self.as_bytes());
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Binary(self.as_bytes())
    }
}

macro_rules! tuple_keys {
    () => {
        impl Key for () {
            fn encode(&self, fields: &mut Encoder<'_>) {
                fields.record(|_| ());
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: Key, $($rest: Key),*> Key for ($first, $($rest),*) {
            #[inline(always)]
            #[allow(non_snake_case)]
            fn encode(&self, fields: &mut Encoder<'_>) {
                let ($first, $($rest),*) = self;
                fields.record(#[inline(always)] |fields| {
                    $first.encode(fields);
                    $($rest.encode(fields);)*
                });
            }
        }
        tuple_keys!($($rest)*);
    };
}

tuple_keys!(A B C D E F G H I J K L);
