//! Links in tables: their order, and the rules of their relations.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sheaf_arrow::Format;
use sheaf_ecs::prelude::*;

use crate::support::*;

#[test]
fn children_come_in_the_stated_order_or_in_that_of_the_rows() {
    let mut world = new_world();
    let ids = spawn(&mut world, "entity,ChildOf,ChildOf.order\na,c,9\nb,c,2\nc,,\n").unwrap();
    assert!(world.children(ids[2]).eq([ids[1], ids[0]]));
    let ids = spawn(&mut world, "entity,ChildOf\na,c\nb,c\nc,\n").unwrap();
    assert!(world.children(ids[2]).eq([ids[0], ids[1]]));
}

#[test]
fn one_link_needs_no_list_and_a_payload_has_its_default() {
    let mut world = new_world();
    let ids = spawn(&mut world, "entity,Escorts\na,b\nb,\"[\"\"a\"\",\"\"b\"\"]\"\n").unwrap();
    assert_eq!(world.relation::<Escorts>(ids[0], ids[1]).unwrap().distance, 0.0);
    assert!(world.targets::<Escorts>(ids[1]).eq(ids.clone()));
}

#[test]
fn links_that_break_a_rule_are_refused_before_anything_is_spawned() {
    let mut world = new_world();
    for (table, fault) in [
        ("entity,ChildOf\na,b\nb,c\nc,a\n", (4, "ChildOf", "back to itself")),
        ("entity,ChildOf\n0v1,7v1\n", (2, "ChildOf", "no row of the table")),
        ("entity,Possesses\na,c\nb,c\nc,\n", (3, "Possesses", "row 2 links one of these")),
        ("entity,Allied,Allied.value\na,b,1\nb,a,2\n", (3, "Allied", "another value")),
        ("entity,Escorts\n1,\"[1,1]\"\n", (2, "Escorts", "listed twice")),
        ("entity,Allied,Allied.value\n1,1,\"[1,2]\"\n", (2, "Allied.value", "2 elements for 1")),
        ("entity,Allied,Allied.value\n1,1,\n", (2, "Allied.value", "null is not a number")),
        ("entity,ChildOf.order\na,1\n", (0, "ChildOf.order", "no column `ChildOf`")),
        ("entity,ChildOf,sheaf::Transient\na,b,no\nb,,yes\n", (2, "ChildOf", "transient")),
    ] {
        assert_refused(&mut world, |world| spawn(world, table), fault);
    }
}

#[test]
fn an_update_minds_the_links_that_the_table_lacks() {
    let mut world = new_world();
    let root = world.spawn(());
    let branch = world.spawn_child(root, ()).unwrap();
    let leaf = world.spawn_child(branch, ()).unwrap();
    let cycle = format!("entity,ChildOf\n{root},{leaf}\n");
    assert_refused(&mut world, |world| update(world, cycle), (2, "ChildOf", "back to itself"));
    update(&mut world, format!("entity,ChildOf\n{root},{leaf}\n{branch},\n")).unwrap();
    assert!(world.descendants(branch).eq([leaf, root]));

    world.relate(root, Allied(4), leaf).unwrap();
    let one_end = format!("entity,Allied\n{root},{leaf}\n{leaf},\n");
    assert_refused(&mut world, |world| update(world, one_end), (3, "Allied", "at both ends"));
    update(&mut world, format!("entity,Allied\n{root},{leaf}\n")).unwrap();
    assert_eq!(world.relation::<Allied>(leaf, root).unwrap().0, 4);
}

#[test]
fn links_that_an_update_leaves_as_they_are_are_not_made_anew() {
    let mut world = new_world();
    let root = world.spawn(());
    let children = [(); 3].map(|()| world.spawn_child(root, ()).unwrap());
    world.move_child(children[2], 0).unwrap();
    let cuts = Arc::new(AtomicUsize::new(0));
    let counter = cuts.clone();
    world.on_unrelate::<ChildOf>(move |_, _, _, _| _ = counter.fetch_add(1, Relaxed));
    let table = written(&world, Format::Csv);
    update(&mut world, table).unwrap();
    update(&mut world, format!("entity,ChildOf\n{},{root}\n", children[2])).unwrap();
    assert!(world.children(root).eq([children[2], children[0], children[1]]));
    assert_eq!(cuts.load(Relaxed), 0);
}
