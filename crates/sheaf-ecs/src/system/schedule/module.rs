//! Modules: parts of a program that install themselves in a world and a schedule.

use std::any::{TypeId, type_name};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::order::Rule;
use super::{Phase, Schedule};
use crate::base::error::{Error, Result};
use crate::base::name::Short;
use crate::world::World;
use crate::world::observer::ObserverId;

/// A part of a program: its types, resources, observers and systems. See [`Schedule::install`].
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # #[derive(Resource, Default)] struct Contacts;
/// # fn collide() {}
/// struct Physics;
///
/// impl Module for Physics {
///     fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
///         world.init_resource::<Contacts>();
///         schedule.add(Phase::FixedUpdate, collide);
///         Ok(())
///     }
/// }
///
/// Schedule::new().install(&mut World::new(), Physics)?;
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
pub trait Module: 'static {
    /// Sets the module up. To need another module, call [`Schedule::install`] with it first.
    ///
    /// Spawn entities in [`Phase::Startup`], and not here.
    fn install(self, world: &mut World, schedule: &mut Schedule) -> Result<()>;
}

/// The modules that a world has. Like its other definitions, they are no part of its state.
#[derive(Clone, Default)]
pub(crate) struct WorldModules(Vec<(TypeId, Host)>);

/// The schedule that a module was installed with.
#[derive(Clone, PartialEq)]
struct Host {
    name: Option<Box<str>>,
    is_presentation: bool,
}

impl WorldModules {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Takes on those of a fork's original.
    pub(crate) fn inherit(&mut self, original: &Self) {
        self.0.extend(original.0.iter().cloned());
    }

    fn hosts_of(&self, module: TypeId) -> impl Iterator<Item = &Host> {
        self.0.iter().filter(move |(id, _)| *id == module).map(|(_, host)| host)
    }
}

impl Host {
    /// Whether it runs the module's systems, so that `other` must not run them again for a need.
    fn serves(&self, other: &Self) -> bool {
        !self.is_presentation && self != other
    }
}

/// The modules that a schedule has.
#[derive(Default)]
pub(super) struct ScheduleModules {
    installed: Vec<TypeId>,
    /// The calls of `install` that have not returned, the outermost first.
    under_way: Vec<Installation>,
}

/// What one module has added so far, apart from what the modules that it needs have.
pub(super) struct Installation {
    id: TypeId,
    name: String,
    /// Whether the schedule has the module's systems already, and so ignores what it does.
    is_repeat: bool,
    pub(super) nodes: Vec<Box<str>>,
    pub(super) phases: Vec<Phase>,
    /// The schedule gets these only once the module has succeeded.
    pub(super) rules: Vec<Rule>,
    /// The observers that were there before it, or that the modules which it needs have added.
    foreign_observers: Vec<ObserverId>,
}

impl ScheduleModules {
    pub(super) fn current(&mut self) -> Option<&mut Installation> {
        self.under_way.last_mut()
    }

    /// Whether changes to the schedule come from a module that has made them before.
    pub(super) fn is_repeating(&self) -> bool {
        self.under_way.last().is_some_and(|installation| installation.is_repeat)
    }
}

/// A [`Module`] with its type erased.
struct AnyModule {
    id: TypeId,
    path: &'static str,
    has_fields: bool,
    install: Box<Install>,
}

type Install = dyn FnOnce(&mut World, &mut Schedule) -> Result<()>;

impl Schedule {
    /// Installs a module, so that the world has its definitions once and the schedule its systems.
    ///
    /// If only one of the two has the module, only the other changes. A module that another needs
    /// is left alone if the world has it with a simulation's schedule of another name or kind.
    ///
    /// Fails if the module does, and then takes back its systems, phases and observers. It also
    /// fails if modules need one another in a cycle, or if the program gives a module with fields
    /// that is installed already, since those fields would be ignored.
    pub fn install<M: Module>(&mut self, world: &mut World, module: M) -> Result<&mut Self> {
        let module = AnyModule {
            id: TypeId::of::<M>(),
            path: type_name::<M>(),
            has_fields: size_of::<M>() > 0,
            install: Box::new(|world, schedule| module.install(world, schedule)),
        };
        self.install_any(world, module).map(|()| self)
    }

    fn install_any(&mut self, world: &mut World, module: AnyModule) -> Result<()> {
        let name = Short(module.path).to_string();
        let refuse = |problem: &str| Error::ModuleRefused {
            module: name.as_str().into(),
            problem: problem.into(),
        };
        let under_way = &self.modules.under_way;
        if let Some(first) = under_way.iter().position(|one| one.id == module.id) {
            let cycle = under_way[first..].iter().map(|one| format!("`{}` needs ", one.name));
            return Err(refuse(&format!(
                "{}`{name}`\nhelp: move what they share into a module of its own",
                cycle.collect::<String>()
            )));
        }

        let is_needed = !under_way.is_empty();
        let host = Host { name: self.name.clone(), is_presentation: self.presentation.is_some() };
        let hosts = || world.modules().hosts_of(module.id);
        let is_in_world = hosts().next().is_some();
        let is_in_schedule = self.modules.installed.contains(&module.id);
        if is_in_world && is_in_schedule && module.has_fields && !is_needed {
            return Err(refuse(
                "it is installed already, so these values of its fields would be ignored\n\
                 help: install it once, before the modules that need it",
            ));
        }
        if (is_in_world && is_in_schedule) || (is_needed && hosts().any(|one| one.serves(&host))) {
            return Ok(());
        }

        let id = module.id;
        if is_in_world {
            // One function sets up both, so the definitions that the world has go to a spare one.
            let mut spare = World::new();
            let served = world.modules().0.iter().filter(|(_, one)| one.serves(&host));
            spare.guard().modules_mut().0.extend(served.cloned());
            let spawns = refuse(
                "the world has it already, and its systems may refer to entities that it spawns\n\
                 help: spawn them in `Phase::Startup`",
            );
            let install: Box<Install> = Box::new(|spare, schedule| {
                (module.install)(spare, schedule)?;
                if spare.is_empty() { Ok(()) } else { Err(spawns) }
            });
            self.attempt(&mut spare, id, name, install)?;
        } else {
            self.attempt(world, id, name, module.install)?;
        }
        world.guard().modules_mut().0.push((id, host));
        Ok(())
    }

    /// Runs a module's `install`, and takes back what it has added if that fails or panics.
    fn attempt(
        &mut self,
        world: &mut World,
        id: TypeId,
        name: String,
        install: Box<Install>,
    ) -> Result<()> {
        let earlier_observers = world.observers().ids();
        self.modules.under_way.push(Installation {
            id,
            name,
            is_repeat: self.modules.installed.contains(&id),
            nodes: Vec::new(),
            phases: Vec::new(),
            rules: Vec::new(),
            foreign_observers: earlier_observers.clone(),
        });
        let outcome = catch_unwind(AssertUnwindSafe(|| install(world, self)));
        // The module may have put another schedule in this one's place.
        if let Some(installation) = self.modules.under_way.pop() {
            if let Ok(Ok(())) = outcome {
                self.rules.extend(installation.rules);
                self.modules.installed.extend((!installation.is_repeat).then_some(id));
            } else {
                self.take_back(installation, world);
            }
        }
        if let Some(outer) = self.modules.current() {
            let added = world.observers().ids().into_iter();
            outer.foreign_observers.extend(added.filter(|one| !earlier_observers.contains(one)));
        }
        self.changed();
        outcome.unwrap_or_else(|payload| resume_unwind(payload))
    }

    fn take_back(&mut self, failed: Installation, world: &mut World) {
        self.nodes.retain(|node| !failed.nodes.contains(&node.name));
        self.names.retain(|name| !failed.nodes.contains(name));
        for phase in failed.phases {
            if self.nodes.iter().all(|node| node.phase() != Some(phase)) {
                self.phases.remove(phase);
            }
        }
        for observer in world.observers().ids() {
            if !failed.foreign_observers.contains(&observer) {
                world.unobserve(observer);
            }
        }
    }
}
