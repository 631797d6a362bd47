//! [`Key`] for the standard types.

use alloc::borrow::{Cow, ToOwned};
use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::marker::PhantomData;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Encoder, Form, Key};

macro_rules! word_keys {
    ($($integer:ty $({ $($extra:tt)* })?),*) => {$(
        impl Key for $integer {
            #[inline]
            fn encode(&self, fields: &mut Encoder<'_>) {
                fields.word(*self as u64);
            }

            #[inline]
            fn form(&self) -> Form<'_> {
                Form::Word(*self as u64)
            }

            $($($extra)*)?
        }
    )*};
}

word_keys!(bool, i8, i16, i32, i64, isize, u16, u32, u64, usize);
word_keys!(u8 {
    #[inline]
    fn slice_as_bytes(slice: &[u8]) -> Option<&[u8]> {
        Some(slice)
    }
});

impl Key for i128 {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.signed(*self);
    }
}

impl Key for u128 {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.unsigned(*self);
    }
}

impl Key for char {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.text(self.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

impl Key for Ipv4Addr {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.bytes(&self.octets());
    }
}

impl Key for Ipv6Addr {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.bytes(&self.octets());
    }
}

impl Key for IpAddr {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        match self {
            Self::V4(address) => address.encode(fields),
            Self::V6(address) => address.encode(fields),
        }
    }
}

impl<T: Key> Key for [T] {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        match T::slice_as_bytes(self) {
            Some(bytes) => fields.text(bytes),
            None => fields.record(|fields| self.iter().for_each(|item| item.encode(fields))),
        }
    }

    #[inline]
    fn form(&self) -> Form<'_> {
        T::slice_as_bytes(self).map_or(Form::Encoded, Form::Bytes)
    }
}

impl<T: ?Sized> Key for PhantomData<T> {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        ().encode(fields);
    }
}

impl<T: Key> Key for Option<T> {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.record(|fields| self.iter().for_each(|item| item.encode(fields)));
    }
}

/// Each of these types is the same key as the view of it on the right.
macro_rules! same_key_as {
    ($($(#[$condition:meta])? [$($generics:tt)*] $owner:ty: |$this:ident| $view:expr;)*) => {$(
        $(#[$condition])?
        impl<$($generics)*> Key for $owner {
            #[inline]
            fn encode(&self, fields: &mut Encoder<'_>) {
                let $this = self;
                Key::encode($view, fields);
            }

            #[inline]
            fn form(&self) -> Form<'_> {
                let $this = self;
                Key::form($view)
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
            #[inline]
            #[allow(non_snake_case)]
            fn encode(&self, fields: &mut Encoder<'_>) {
                let ($first, $($rest),*) = self;
                fields.record(|fields| {
                    $first.encode(fields);
                    $($rest.encode(fields);)*
                });
            }
        }
        tuple_keys!($($rest)*);
    };
}

tuple_keys!(A B C D E F G H I J K L);
