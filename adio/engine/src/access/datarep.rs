//! Data representations: how large each primitive is in the file, and who converts it.

use std::{fmt, ops::Range, sync::Arc};

use mpio_layout::{Datatype, Primitive, Signature};

use mpio_base::{Result, ensure};

/// The most bytes that a registered representation may give one primitive.
const MAX_PRIMITIVE_SIZE: u64 = 1 << 20;

#[derive(Clone, Default)]
pub enum Datarep {
    #[default]
    Native,
    /// The same bytes as `Native`.
    Internal,
    External32,
    /// A user's own. Each access brings a [`Converter`] for it.
    Registered {
        name: String,
        size_of: Arc<dyn Fn(Primitive) -> Result<u64> + Send + Sync>,
    },
}

/// A user's conversion function, bound to the buffer and the datatype of one access. It converts
/// in the direction of that access.
pub trait Converter: Send {
    /// Converts a range of the buffer's primitives to or from their bytes in the file.
    fn convert(&mut self, elements: Range<u64>, file: &mut [u8]) -> Result<()>;
}

impl Datarep {
    pub(crate) const PREDEFINED: [Self; 3] = [Self::Native, Self::Internal, Self::External32];

    pub fn predefined(name: &str) -> Option<Self> {
        Self::PREDEFINED.into_iter().find(|datarep| datarep.name() == name)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Native => "native",
            Self::Internal => "internal",
            Self::External32 => "external32",
            Self::Registered { name, .. } => name,
        }
    }

    /// The datatype with the sizes and bounds that it has in the file.
    pub fn in_file(&self, datatype: &Datatype) -> Result<Datatype> {
        match self {
            Self::Native | Self::Internal => Ok(datatype.clone()),
            _ => Ok(datatype.in_file(&mut |primitive| self.size_of(primitive))?),
        }
    }

    /// The signature with the file's sizes as its external ones.
    pub(crate) fn measure(&self, signature: &Signature) -> Result<Signature> {
        match self {
            Self::Registered { .. } => {
                Ok(signature.resized(&mut |primitive| self.size_of(primitive))?)
            }
            _ => Ok(signature.clone()),
        }
    }

    fn size_of(&self, primitive: Primitive) -> mpio_layout::Result<u64> {
        let Self::Registered { name, size_of } = self else {
            return Ok(primitive.external_size());
        };
        let checked = size_of(primitive).and_then(|size| {
            ensure!(
                (1..=MAX_PRIMITIVE_SIZE).contains(&size),
                Conversion,
                "{size} is not from 1 to {MAX_PRIMITIVE_SIZE}"
            );
            Ok(size)
        });
        checked.map_err(|error| {
            mpio_layout::Error::Conversion(format!(
                "extent of {} in {name:?}: {error}",
                primitive.name()
            ))
        })
    }
}

impl fmt::Debug for Datarep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(out)
    }
}
