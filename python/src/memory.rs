//! Memory that passes between Python and Rust without a copy.

use std::any::Any;

use bytemuck::Pod;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use sheaf_arrow::arrow_array::ffi_stream::FFI_ArrowArrayStream;
use sheaf_ecs::Entity;

use crate::element::Element;
use crate::error::{Result, bad_data};
use crate::tables::STREAM;

/// Where some elements are. It says nothing of how long they stay there.
#[derive(Clone, Copy)]
pub struct Region {
    pub address: usize,
    pub len: usize,
    pub dtype: &'static str,
    pub is_writable: bool,
}

impl Region {
    pub fn reading<T: Element>(elements: &[T]) -> Self {
        let address = elements.as_ptr().expose_provenance();
        Self { address, len: elements.len(), dtype: T::DTYPE, is_writable: false }
    }

    /// Only numbers become writable, since NumPy can store any bits.
    pub fn writing<T: Element>(elements: &mut [T]) -> Self {
        let address = elements.as_mut_ptr().expose_provenance();
        Self { address, len: elements.len(), dtype: T::DTYPE, is_writable: T::IS_NUMBER }
    }
}

/// What `numpy.asarray` turns into an array. It becomes the array's base, so it lives as long as the
/// array or any slice or memoryview of it. It has no buffer, so `setflags` cannot add write access.
#[pyclass(frozen, module = "sheaf_ecs._native")]
pub struct Memory {
    region: Region,
    _keeper: Box<dyn Any + Send + Sync>,
}

impl Memory {
    /// The region must stay in place until `keeper` is dropped.
    pub fn kept_by(keeper: impl Any + Send + Sync, region: Region) -> Self {
        Self { region, _keeper: Box::new(keeper) }
    }

    /// Gives the elements away.
    pub fn of<T: Element>(elements: impl IntoIterator<Item = T>) -> Self {
        let mut raw: Vec<T::Raw> = elements.into_iter().map(T::to_raw).collect();
        let address = raw.as_mut_ptr().expose_provenance();
        let region = Region { address, len: raw.len(), dtype: T::DTYPE, is_writable: true };
        Self::kept_by(raw, region)
    }
}

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item(pyo3::intern!(py, "version"), 3)?;
        interface.set_item(pyo3::intern!(py, "shape"), (self.region.len,))?;
        interface.set_item(pyo3::intern!(py, "typestr"), self.region.dtype)?;
        let data = (self.region.address, !self.region.is_writable);
        interface.set_item(pyo3::intern!(py, "data"), data)?;
        Ok(interface)
    }
}

/// An array from Python, which cannot be freed or resized while this lives.
pub struct Input(PyUntypedBuffer);

impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        PyUntypedBuffer::get(&array).map(Self)
    }
}

impl Input {
    /// The array's contents, which must not be used while the world writes to them. Python can change
    /// them from another thread, which is why they come only as types of which all bits are valid.
    #[allow(unsafe_code)]
    pub fn raw<T: Pod>(&self) -> Result<&[T]> {
        let start = self.0.buf_ptr().cast::<T>();
        if self.0.len_bytes() == 0 {
            return Ok(&[]);
        }
        if !(self.0.is_c_contiguous() && start.is_aligned() && self.0.item_size() == size_of::<T>())
        {
            return Err(bad_data("the array has the wrong layout", "pass a copy of it"));
        }
        // SAFETY: the buffer holds `item_count` contiguous, aligned items of the size of `T`, any bits
        // are a valid `T`, and the exporter keeps them in place until the buffer is released.
        Ok(unsafe { std::slice::from_raw_parts(start, self.0.item_count()) })
    }

    /// A checked copy of the array's contents.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let raw = self.raw()?;
        let mut elements = Vec::with_capacity(raw.len());
        for bits in raw {
            elements.push(T::from_raw(*bits)?);
        }
        Ok(elements)
    }

    pub fn entities(&self) -> Result<Vec<Entity>> {
        self.to_vec()
    }
}

/// Moves the stream out of a capsule that pyarrow has made.
#[allow(unsafe_code)]
pub fn take_arrow_stream(capsule: &Bound<'_, PyCapsule>) -> Result<FFI_ArrowArrayStream> {
    let stream = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: a capsule of that name holds a stream, from which its consumer may move.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) })
}

/// Raises `MemoryError` if the system would refuse that many items, where Rust would abort.
pub fn check_room(items: usize, item_size: usize) -> Result {
    let mut trial = Vec::<u8>::new();
    let fits = items.checked_mul(item_size).is_some_and(|bytes| trial.try_reserve(bytes).is_ok());
    // The optimiser would otherwise remove the allocation, and assume that it succeeds.
    std::hint::black_box(&trial);
    if fits {
        return Ok(());
    }
    Err(PyMemoryError::new_err(format!("{items} items of {item_size} bytes do not fit in memory"))
        .into())
}
