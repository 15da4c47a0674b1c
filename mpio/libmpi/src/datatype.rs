//! Datatype handles, and what they say about size and extent.

use std::{
    borrow::Cow,
    ffi::c_int,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Out, Raise, Table, export};
use mpio_layout::{Constructor, Datatype, Pair, Primitive};
use parking_lot::Mutex;

use crate::{
    attribute::Attributes,
    constants::{Aint, Bytes, Large, Opaque, or_undefined},
    errhandler::{Kind, NoObject},
    handle::{Type, prefix},
};

/// The handles of the predefined datatypes are these prefixes, with the size in the second byte
/// for the first, and with an index in the last byte.
const SIZED: u32 = 0x4c00_0000;
const PADDED_PAIR: u32 = 0x8c00_0000;
const PADDED_PAIRS: &str = "FLOAT_INT DOUBLE_INT LONG_INT SHORT_INT LONG_DOUBLE_INT";
/// By index. A dash is one that is not supported, and `X_` marks a name with the prefix `MPIX_`.
const SIZED_TYPES: &str = "- CHAR UNSIGNED_CHAR SHORT UNSIGNED_SHORT INT UNSIGNED LONG \
    UNSIGNED_LONG LONG_LONG_INT FLOAT DOUBLE LONG_DOUBLE BYTE WCHAR PACKED \
    LB UB - - - - 2INT - \
    SIGNED_CHAR UNSIGNED_LONG_LONG CHARACTER INTEGER REAL LOGICAL COMPLEX DOUBLE_PRECISION \
    2INTEGER 2REAL DOUBLE_COMPLEX 2DOUBLE_PRECISION - - REAL2 REAL4 \
    COMPLEX8 REAL8 COMPLEX16 REAL16 COMPLEX32 INTEGER1 COMPLEX4 INTEGER2 \
    INTEGER4 INTEGER8 INTEGER16 CXX_BOOL CXX_FLOAT_COMPLEX CXX_DOUBLE_COMPLEX \
    CXX_LONG_DOUBLE_COMPLEX INT8_T \
    INT16_T INT32_T INT64_T UINT8_T UINT16_T UINT32_T UINT64_T C_BOOL \
    C_FLOAT_COMPLEX C_DOUBLE_COMPLEX C_LONG_DOUBLE_COMPLEX AINT OFFSET COUNT X_C_FLOAT16 LOGICAL1 \
    LOGICAL2 LOGICAL4 LOGICAL8 LOGICAL16 X_BFLOAT16";

type Predefined = Vec<Option<(Type, Arc<TypeObject>)>>;

/// The sized types, and the padded pairs.
static PREDEFINED: LazyLock<[Predefined; 2]> =
    LazyLock::new(|| [predefine(SIZED, SIZED_TYPES), predefine(PADDED_PAIR, PADDED_PAIRS)]);
static TYPES: Table<Arc<TypeObject>> = Table::new(prefix(Type::NULL.0), Class::Type, "datatype");
static KINDS: Mutex<Vec<FortranKind>> = Mutex::new(Vec::new());

/// A combiner `MPI_COMBINER_F90_…` with its precision and range.
pub type KindRequest = (c_int, Vec<c_int>);

/// A datatype from `MPI_Type_create_f90_…`. It counts as predefined, but has no name.
struct FortranKind {
    request: KindRequest,
    handle: Type,
    datatype: Datatype,
}

pub struct TypeObject {
    pub datatype: Datatype,
    pub attributes: Attributes,
    /// Whether a large-count constructor made it.
    pub is_large: bool,
    is_committed: AtomicBool,
}

impl TypeObject {
    fn new(datatype: Datatype, name: &str, is_large: bool, is_committed: bool) -> Arc<Self> {
        let attributes = Attributes::new(Kind::Type, name);
        Arc::new(Self { datatype, attributes, is_large, is_committed: is_committed.into() })
    }

    pub fn predefined_attribute(&self, _keyval: c_int) -> Option<Opaque> {
        None
    }
}

fn predefine(prefix: u32, names: &str) -> Predefined {
    let define = |(index, name): (usize, &str)| {
        let name = format!("MPI{}{name}", if name.starts_with("X_") { "" } else { "_" });
        let datatype = Datatype::predefined(&name)?;
        let size = if prefix == SIZED { datatype.size() as u32 } else { 0 };
        let handle = Type((prefix | size << 8 | index as u32) as c_int);
        Some((handle, TypeObject::new(datatype, &name, false, true)))
    };
    names.split(' ').enumerate().map(define).collect()
}

impl Type {
    /// The handle of a predefined datatype, or else a new, committed one for the program to free.
    pub fn of(datatype: &Datatype) -> Result<Self> {
        if let Some(kind) = KINDS.lock().iter().find(|kind| kind.datatype.is(datatype)) {
            return Ok(kind.handle);
        }
        match datatype.constructor().name() {
            Some(name) => Self::named(name),
            None => TYPES.insert(TypeObject::new(datatype.clone(), "", false, true)).map(Self),
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let mut all = PREDEFINED.iter().flatten().flatten();
        let found = all.find(|(_, object)| object.datatype.constructor().name() == Some(name));
        found
            .map(|(handle, _)| *handle)
            .ok_or_else(|| Error::new(Class::Arg, format!("there is no {name}")))
    }

    /// The same request always gives the same handle.
    pub fn of_kind(request: KindRequest, primitive: Primitive) -> Result<Self> {
        let mut kinds = KINDS.lock();
        if let Some(kind) = kinds.iter().find(|kind| kind.request == request) {
            return Ok(kind.handle);
        }
        // Not the shared datatype of the primitive, so that `Type::of` can tell the two apart.
        let datatype = Datatype::new(Constructor::Primitive(primitive))?;
        let handle = Self(TYPES.insert(TypeObject::new(datatype.clone(), "", false, true))?);
        kinds.push(FortranKind { request, handle, datatype });
        Ok(handle)
    }

    pub fn kind_request(self) -> Option<KindRequest> {
        KINDS.lock().iter().find(|kind| kind.handle == self).map(|kind| kind.request.clone())
    }

    /// Gives the program a new datatype.
    pub fn construct(constructor: Constructor, is_large: bool, result: Out<Self>) -> Result<()> {
        result.check()?;
        let object = TypeObject::new(Datatype::new(constructor)?, "", is_large, false);
        result.set(Self(TYPES.insert(object)?))
    }

    #[inline]
    fn predefined(self) -> Option<&'static Arc<TypeObject>> {
        let (handle, object) =
            PREDEFINED[usize::from(self.0 < 0)].get(self.0 as u8 as usize)?.as_ref()?;
        (*handle == self).then_some(object)
    }

    pub fn get(self) -> Result<Cow<'static, Arc<TypeObject>>> {
        self.predefined()
            .map_or_else(|| TYPES.get(self.0).map(Cow::Owned), |object| Ok(Cow::Borrowed(object)))
    }

    /// Whether or not it is committed.
    pub fn datatype(self) -> Result<Datatype> {
        Ok(self.get()?.datatype.clone())
    }

    #[inline(always)]
    pub fn committed(self) -> Result<Cow<'static, Datatype>> {
        if let Some(object) = self.predefined() {
            return Ok(Cow::Borrowed(&object.datatype));
        }
        let (datatype, is_committed) = TYPES.with(self.0, |object| {
            (object.datatype.clone(), object.is_committed.load(Ordering::Relaxed))
        })?;
        ensure!(is_committed, Type, "the datatype is not committed");
        Ok(Cow::Owned(datatype))
    }

    pub fn free(self) -> Result<()> {
        let is_predefined = self.predefined().is_some() || self.kind_request().is_some();
        ensure!(!is_predefined, Type, "a predefined datatype cannot be freed");
        self.get()?.attributes.clear(self.0)?;
        TYPES.remove(self.0).map(drop)
    }

    fn extent(self, lb: Out<i64>, extent: Out<i64>) -> Result<()> {
        let datatype = self.datatype()?;
        lb.set(datatype.lower_bound()).and(extent.set(datatype.extent()))
    }

    fn true_extent(self, lb: Out<i64>, extent: Out<i64>) -> Result<()> {
        let bounds = self.datatype()?.layout().bounds();
        lb.set(bounds.start).and(extent.set(bounds.end - bounds.start))
    }
}

impl Raise for Type {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        NoObject.raise(call, error)
    }
}

export! {
    fn Type_commit(datatype: Out<Type>) [NoObject] {
        datatype.get()?.get().map(|object| object.is_committed.store(true, Ordering::Relaxed))
    }

    fn Type_free(datatype: Out<Type>) [NoObject] {
        datatype.get()?.free()?;
        datatype.set(Type::NULL)
    }

    fn Type_dup(oldtype: Type, newtype: Out<Type>) [NoObject] {
        let old = oldtype.get()?;
        Type::construct(Constructor::Dup(old.datatype.clone()), false, newtype)?;
        let new = newtype.get()?.get()?;
        new.is_committed.store(old.is_committed.load(Ordering::Relaxed), Ordering::Relaxed);
        old.attributes.copy_to(oldtype.0, &new.attributes).or_else(|error| {
            newtype.get()?.free().and(newtype.set(Type::NULL)).and(Err(error))
        })
    }

    fn Type_size<Count>(datatype: Type, size: Out<Count>) [NoObject] {
        size.set(or_undefined(Some(datatype.datatype()?.size())))
    }

    fn Type_size_x(datatype: Type, size: Out<Large>) [NoObject] {
        size.fit(datatype.datatype()?.size())
    }

    fn Type_get_extent<_Count>(datatype: Type, lb: Out<Bytes>, extent: Out<Bytes>) [NoObject] {
        datatype.extent(lb, extent)
    }

    fn Type_get_extent_x(datatype: Type, lb: Out<Large>, extent: Out<Large>) [NoObject] {
        datatype.extent(lb, extent)
    }

    fn Type_get_true_extent<_Count>(datatype: Type, lb: Out<Bytes>, extent: Out<Bytes>) [NoObject] {
        datatype.true_extent(lb, extent)
    }

    fn Type_get_true_extent_x(datatype: Type, lb: Out<Large>, extent: Out<Large>) [NoObject] {
        datatype.true_extent(lb, extent)
    }

    fn Type_extent(datatype: Type, extent: Out<Aint>) [NoObject] {
        extent.set(datatype.datatype()?.extent())
    }
    fn Type_lb(datatype: Type, lb: Out<Aint>) [NoObject] {
        lb.set(datatype.datatype()?.lower_bound())
    }

    fn Type_ub(datatype: Type, ub: Out<Aint>) [NoObject] {
        let datatype = datatype.datatype()?;
        ub.set(datatype.lower_bound() + datatype.extent())
    }

    fn Type_match_size(typeclass: c_int, size: c_int, datatype: Out<Type>) [NoObject] {
        ensure!((1..=3).contains(&typeclass), Arg, "{typeclass} is no type class");
        let family = ["REAL", "INTEGER", "COMPLEX"][typeclass as usize - 1];
        datatype.set(Type::named(&format!("MPI_{family}{size}"))?)
    }

    fn Type_get_value_index(value_type: Type, index_type: Type, pair_type: Out<Type>) [NoObject] {
        let names =
            [value_type.datatype()?, index_type.datatype()?].map(|part| part.constructor().name());
        let pair = Pair::ALL
            .iter()
            .find(|pair| [pair.value, pair.index].map(Primitive::name).map(Some) == names);
        pair_type.set(pair.map_or(Ok(Type::NULL), |pair| Type::named(pair.name))?)
    }
}
