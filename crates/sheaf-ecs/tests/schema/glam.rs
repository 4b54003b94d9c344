//! glam's types as data.

use glam::{Affine3A, BVec2, DMat2, IVec3, Mat4, Quat, Vec3, Vec3A};
use sheaf_ecs::{Data, Value};

use super::{bytes, decode};

#[derive(Data, Debug, PartialEq)]
struct Pose(Vec3A, Quat, Mat4, Affine3A, DMat2, IVec3, BVec2);

#[test]
fn glam_types_default_as_glam_does_and_are_reached_by_path() {
    let mut pose: Pose = Pose::schema().default_value().unwrap().to().unwrap();
    assert_eq!((pose.1, pose.2, pose.3), (Quat::IDENTITY, Mat4::IDENTITY, Affine3A::IDENTITY));

    pose.set_path("0", [1, 2, 3]).unwrap();
    pose.set_path("2.w_axis.y", 5).unwrap();
    pose.set_path("3.translation.z", 6).unwrap();
    pose.set_path("6.y", true).unwrap();
    assert_eq!((pose.0, pose.6), (Vec3A::new(1.0, 2.0, 3.0), BVec2::new(false, true)));
    assert_eq!(pose.2, Mat4::from_translation(Vec3::Y * 5.0));
    assert_eq!(pose.3, Affine3A::from_translation(Vec3::Z * 6.0));
    assert_eq!(pose.get_path("1.w").unwrap(), Value::F32(1.0));
    assert_eq!(decode::<Pose>(&bytes(&pose)).unwrap(), pose);
}
