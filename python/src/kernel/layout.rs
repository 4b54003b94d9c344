//! How the plain fields of a component or a resource lie in a record that Numba can read.

use sheaf_ecs::Value;
use sheaf_ecs::schema::Scalar;

use crate::element::Element;
use crate::error::Result;

/// The name, NumPy type and offset of each field, and the size of the record.
pub type Outline = (Vec<(String, &'static str, usize)>, usize);

/// A record is a row of words, so that every field is aligned.
pub struct Layout {
    pub fields: Vec<Field>,
    pub words: usize,
}

#[derive(Clone)]
pub struct Field {
    pub path: String,
    pub scalar: Scalar,
    dtype: &'static str,
    /// In bytes.
    offset: usize,
}

impl Layout {
    /// Leaves out the fields for which Numba has no type.
    pub fn new<'a>(scalars: impl Iterator<Item = (&'a str, Scalar)>) -> Self {
        let mut fields = Vec::new();
        let mut end = 0_usize;
        for (path, scalar) in scalars.filter(|(_, scalar)| *scalar != Scalar::Char) {
            let (dtype, size) =
                with_element!(scalar, T => (T::DTYPE, size_of::<T>()), _ => continue);
            let offset = end.next_multiple_of(size);
            end = offset + size;
            fields.push(Field { path: path.to_owned(), scalar, dtype, offset });
        }
        Self { fields, words: end.div_ceil(size_of::<u64>()).max(1) }
    }

    pub fn outline(&self) -> Outline {
        let fields =
            self.fields.iter().map(|field| (field.path.clone(), field.dtype, field.offset));
        (fields.collect(), self.words * size_of::<u64>())
    }

    pub fn row_of(&self, value: &Value) -> Result<Vec<u64>> {
        let mut row = vec![0; self.words];
        for field in &self.fields {
            let part = value.get(&field.path)?;
            with_element!(field.scalar, T => field.write(&mut row, part.to::<T>()?), _ => {});
        }
        Ok(row)
    }
}

impl Field {
    #[inline]
    pub fn read<T: Element>(&self, row: &[u64]) -> T::Raw {
        bytemuck::cast_slice(row)[self.offset / size_of::<T>()]
    }

    #[inline]
    pub fn write<T: Element>(&self, row: &mut [u64], element: T) {
        bytemuck::cast_slice_mut(row)[self.offset / size_of::<T>()] = element.to_raw();
    }

    /// The field as a coordinate.
    #[inline(always)]
    pub fn number(&self, row: &[u64]) -> f64 {
        match self.scalar {
            Scalar::F64 => self.read::<f64>(row),
            Scalar::F32 => self.read::<f32>(row).into(),
            Scalar::I8 => self.read::<i8>(row).into(),
            Scalar::I16 => self.read::<i16>(row).into(),
            Scalar::I32 => self.read::<i32>(row).into(),
            Scalar::I64 => self.read::<i64>(row) as f64,
            Scalar::U8 => self.read::<u8>(row).into(),
            Scalar::U16 => self.read::<u16>(row).into(),
            Scalar::U32 => self.read::<u32>(row).into(),
            Scalar::U64 => self.read::<u64>(row) as f64,
            _ => f64::NAN,
        }
    }
}
