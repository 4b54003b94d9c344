//! The components' shapes and values. Macros declare them, since each library has its own derive.

pub type Vec3 = [f32; 3];

/// A component of three floats.
pub trait Vector {
    fn get(&self) -> Vec3;
    fn set(&mut self, value: Vec3);
}

impl Vector for Vec3 {
    #[inline(always)]
    fn get(&self) -> Vec3 {
        *self
    }

    #[inline(always)]
    fn set(&mut self, value: Vec3) {
        *self = value;
    }
}

/// A component that the schedule's systems add to.
pub trait Counter {
    fn count(&mut self) -> &mut u32;
}

/// The values of a standard entity.
pub struct Body {
    pub matrix: [f32; 16],
    pub position: Vec3,
    pub rotation: Vec3,
    pub velocity: Vec3,
}

impl Body {
    /// The `index`th entity. Cheap, since spawning cases compute it while they are timed.
    #[inline(always)]
    pub fn at(index: usize) -> Self {
        let serial = index as i32 as f32;
        let near = (index & 63) as i32 as f32;
        let mut matrix = [0.0; 16];
        [matrix[0], matrix[5], matrix[10], matrix[15]] = [1.0; 4];
        matrix[12] = serial;
        Self {
            matrix,
            position: [serial * 0.001, near + 1.0, 5.0],
            rotation: [near, 0.0, 1.0],
            velocity: [1.0, -2.0, near * 0.25],
        }
    }
}

/// Declares a component with fields `x`, `y` and `z`.
#[macro_export]
macro_rules! vector_component {
    ($(#[$($attribute:tt)*])* $name:ident) => {
        $(#[$($attribute)*])*
        #[derive(Clone, Copy, Default)]
        pub struct $name {
            pub x: f32,
            pub y: f32,
            pub z: f32,
        }

        impl From<$crate::Vec3> for $name {
            #[inline(always)]
            fn from([x, y, z]: $crate::Vec3) -> Self {
                Self { x, y, z }
            }
        }

        impl $crate::Vector for $name {
            #[inline(always)]
            fn get(&self) -> $crate::Vec3 {
                [self.x, self.y, self.z]
            }

            #[inline(always)]
            fn set(&mut self, value: $crate::Vec3) {
                [self.x, self.y, self.z] = value;
            }
        }
    };
}

/// Declares `Transform`, `Position`, `Rotation` and `Velocity`, and `standard(index)`, which makes
/// a tuple of them. Attributes after `vectors:` go on the last three only.
#[macro_export]
macro_rules! standard_components {
    ($(#[$($all:tt)*])* $(vectors: $(#[$($vector:tt)*])+)?) => {
        $(#[$($all)*])*
        #[derive(Clone, Copy, Default)]
        pub struct Transform(pub [f32; 16]);

        $crate::vector_component!($(#[$($all)*])* $($(#[$($vector)*])+)? Position);
        $crate::vector_component!($(#[$($all)*])* $($(#[$($vector)*])+)? Rotation);
        $crate::vector_component!($(#[$($all)*])* $($(#[$($vector)*])+)? Velocity);

        #[inline(always)]
        pub fn standard(index: usize) -> (Transform, Position, Rotation, Velocity) {
            let body = $crate::Body::at(index);
            (Transform(body.matrix), body.position.into(), body.rotation.into(), body.velocity.into())
        }
    };
}

/// Declares one tag per bit, and runs `$add` with `$tag` bound to each whose bit is set in `$bits`.
#[macro_export]
macro_rules! for_each_tag {
    ($(#[$attribute:meta])? $tag:ident in $bits:expr => $add:expr) => {
        $crate::for_each_tag!(
            @each [$(#[$attribute])?] $tag, $bits, $add,
            T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8
            T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15 T16 16
        )
    };
    (@each $attributes:tt $tag:ident, $bits:expr, $add:expr, $($name:ident $bit:literal)*) => {{
        assert!($bits < 1 << 17, "there are only 17 tags");
        $(
            $crate::for_each_tag!(@declare $attributes $name);
            if $bits & (1 << $bit) != 0 {
                let $tag = $name;
                $add;
            }
        )*
    }};
    (@declare [$($attribute:tt)*] $name:ident) => {
        $($attribute)*
        struct $name;
    };
}

/// Declares the schedule's components: `Seed`, and the counters `A` to `E`.
#[macro_export]
macro_rules! counter_components {
    ($(#[$attribute:meta])?) => {
        $(#[$attribute])?
        pub struct Seed(pub u32);

        $crate::counter_components!(@one $(#[$attribute])? A);
        $crate::counter_components!(@one $(#[$attribute])? B);
        $crate::counter_components!(@one $(#[$attribute])? C);
        $crate::counter_components!(@one $(#[$attribute])? D);
        $crate::counter_components!(@one $(#[$attribute])? E);

        pub fn counters(index: usize) -> (Seed, A, B, C, D, E) {
            (Seed(index as u32), A(0), B(1), C(2), D(3), E(4))
        }
    };
    (@one $(#[$attribute:meta])? $name:ident) => {
        $(#[$attribute])?
        pub struct $name(pub u32);

        impl $crate::Counter for $name {
            #[inline(always)]
            fn count(&mut self) -> &mut u32 {
                &mut self.0
            }
        }
    };
}

/// Declares components that each wrap one value.
#[macro_export]
macro_rules! newtypes {
    (@one [$($attribute:tt)*] $name:ident $inner:ty) => {
        $($attribute)*
        pub struct $name(pub $inner);
    };
    ($attributes:tt $($name:ident($inner:ty)),*) => {
        $($crate::newtypes!(@one $attributes $name $inner);)*
    };
}

/// Declares `Place` and `Pace`, vectors of two floats, and the functions that use them.
#[macro_export]
macro_rules! planar_components {
    ($(#[$($attribute:tt)*])*) => {
        $(#[$($attribute)*])*
        pub struct Place {
            x: f32,
            y: f32,
        }

        $(#[$($attribute)*])*
        pub struct Pace {
            x: f32,
            y: f32,
        }

        pub fn planar(index: usize) -> (Place, Pace) {
            let body = $crate::Body::at(index);
            let [x, y, _] = body.position;
            (Place { x, y }, Pace { x: body.velocity[1], y: body.velocity[2] })
        }

        impl Place {
            #[inline(always)]
            pub fn advance(&mut self, pace: &Pace, dt: f32) {
                self.x += pace.x * dt;
                self.y += pace.y * dt;
            }

            pub fn add_to(&self, digest: &mut $crate::Digest) {
                digest.add_floats([self.x, self.y]);
            }
        }
    };
}
