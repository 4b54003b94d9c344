//! The functions that compiled kernels call. `_numba.py` declares them again.
//!
//! Each takes the address of the visit first, and returns one word, which is 0 if it has failed.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::ffi;
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sheaf_ecs::Entity;

use super::places::Search;
use super::visit::Visit;
use crate::error::Result;
use crate::random;

thread_local! {
    /// The address of the visit whose kernel runs on this thread, or 0.
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

/// Calls `driver(address, plain)`, which releases the GIL without telling PyO3.
///
/// PyO3 must count the thread as detached meanwhile. Otherwise a call that looks for Ctrl+C, or drops an
/// exception, would use Python without the GIL.
#[allow(unsafe_code)]
pub fn drive(
    visit: &mut Visit,
    driver: &Bound<'_, PyAny>,
    plain: &Bound<'_, PyTuple>,
) -> PyResult<()> {
    let py = driver.py();
    let address = std::ptr::from_mut(visit).expose_provenance();
    let arguments = (address, plain).into_pyobject(py)?.unbind();
    let outer = CURRENT.replace(address);
    let driver = driver.as_unbound();
    // SAFETY: the GIL is held between the first call and the last, and both objects outlive them.
    let has_returned = py.detach(|| unsafe {
        let state = ffi::PyGILState_Ensure();
        let result = ffi::PyObject_CallObject(driver.as_ptr(), arguments.as_ptr());
        ffi::Py_XDECREF(result);
        ffi::PyGILState_Release(state);
        !result.is_null()
    });
    CURRENT.set(outer);
    if has_returned { Ok(()) } else { Err(PyErr::fetch(py)) }
}

/// # Safety
/// `address` is the one that [`drive`] gave to the driver that is running on this thread.
#[allow(unsafe_code)]
#[inline(always)]
unsafe fn enter(address: usize, call: impl FnOnce(&mut Visit) -> Result<u64>) -> u64 {
    // SAFETY: `drive` leaves the visit alone until the driver returns, and no call enters another.
    let visit = unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Visit>(address) };
    let failure = match catch_unwind(AssertUnwindSafe(|| call(visit))) {
        Ok(Ok(word)) => return word,
        Ok(Err(failure)) => failure,
        Err(_) => PanicException::new_err("Sheaf panicked inside a kernel").into(),
    };
    visit.failure.get_or_insert(failure);
    0
}

/// Every function that a kernel calls, and every `while` loop, starts with this. Those are not given the
/// visit, so it alone takes no address.
#[allow(unsafe_code)]
extern "C" fn check_in() -> u64 {
    match CURRENT.get() {
        0 => 1,
        // SAFETY: `drive` has set the address, and takes it away when its driver returns.
        address => unsafe {
            enter(address, |visit| visit.check_in().map(|()| visit.failure.is_none().into()))
        },
    }
}

fn address_of<T>(items: &mut [T]) -> u64 {
    items.as_mut_ptr().expose_provenance() as u64
}

macro_rules! calls {
    ($($(#[$about:meta])* fn $name:ident($visit:ident $(, $argument:ident: $T:ty)*) $body:block)*) => {
        $(
            $(#[$about])*
            #[allow(unsafe_code)]
            unsafe extern "C" fn $name(address: usize $(, $argument: $T)*) -> u64 {
                // SAFETY: compiled kernels get the address from their driver, and cannot keep it.
                unsafe { enter(address, |$visit| $body) }
            }
        )*

        /// The name and the address of each.
        #[pyfunction]
        pub fn callbacks() -> Vec<(&'static str, usize)> {
            let calls = [("check_in", check_in as *const ()), $((stringify!($name), $name as *const ())),*];
            calls.into_iter().map(|(name, call)| (name, call.expose_provenance())).collect()
        }
    };
}

calls! {
    /// It is 0 at the end too.
    fn next_agent(visit) {
        Ok(visit.next_agent()?.map_or(0, Entity::to_bits))
    }

    fn directory(visit, component: usize) {
        Ok(std::ptr::from_ref(visit.directory(component)).expose_provenance() as u64)
    }

    fn record(visit, component: usize, id: u64) {
        visit.record(component, id).map(|address| address as u64)
    }

    fn resource(visit, resource: usize) {
        Ok(address_of(visit.resource(resource)))
    }

    /// The array's address for `part` 0, and then its lengths.
    fn cells(visit, cells: usize, part: usize) {
        Ok(visit.cells(cells)[part] as u64)
    }

    fn has(visit, component: usize, id: u64) {
        Ok(visit.has(component, id).into())
    }

    fn contains(visit, id: u64) {
        Ok(visit.contains(id).into())
    }

    fn spawn(visit, birth: usize) {
        visit.spawn(birth).map(Entity::to_bits)
    }

    fn clone(visit, id: u64) {
        visit.clone_entity(id).map(Entity::to_bits)
    }

    fn despawn(visit, id: u64) {
        visit.despawn(id).map(|()| 1)
    }

    /// It cannot fail, so 0 is a number like any other.
    fn draw(visit, bound: u64) {
        Ok(random::below(visit.stream(), bound))
    }

    /// This and the searches give the address of the count of the results, which follow it.
    fn linked(visit, relation: usize, id: u64, is_outgoing: usize) {
        visit.find_linked(relation, id, is_outgoing != 0)?;
        Ok(address_of(&mut visit.found.0))
    }

    fn search(visit, place: usize, kind: usize, x: f64, y: f64, z: f64, reach: f64) {
        visit.search(place, Search::numbered(kind), [x, y, z], reach)?;
        Ok(address_of(&mut visit.found.0))
    }
}
