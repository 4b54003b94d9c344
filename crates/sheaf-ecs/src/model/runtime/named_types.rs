//! Defining resources and relations from schemas. They go by name, so one name is one type.

use super::definition::check_names;
use crate::base::error::{Error, Result, TypeKind};
use crate::base::schema::codec::{Decoder, Evolution};
use crate::base::schema::{DataError, DataErrorKind, IntoSchema, Schema};
use crate::storage::relation::{ChildOf, RelationInfo, Rules};
use crate::storage::resource::ResourceType;
use crate::world::World;

/// The schema of a link's payload with the rules of its relation, for [`World::define_relation`].
#[derive(Debug)]
#[must_use]
pub struct RelationDefinition {
    schema: Result<Schema>,
    exclusive: bool,
    acyclic: bool,
    cascade: bool,
    one_to_one: bool,
    symmetric: bool,
}

impl RelationDefinition {
    /// A definition with no rules. A mistake in the schema is reported when it is defined.
    pub fn new(schema: impl IntoSchema) -> Self {
        Self {
            schema: schema.into_schema(),
            exclusive: false,
            acyclic: false,
            cascade: false,
            one_to_one: false,
            symmetric: false,
        }
    }

    /// A source has at most one target.
    pub fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }

    /// A source has at most one target, and a target at most one source.
    pub fn one_to_one(self) -> Self {
        Self { one_to_one: true, ..self }
    }

    /// Every link holds both ways.
    pub fn symmetric(self) -> Self {
        Self { symmetric: true, ..self }
    }

    /// Links that would form a cycle are refused.
    pub fn acyclic(self) -> Self {
        Self { acyclic: true, ..self }
    }

    /// Sources are despawned with their target.
    pub fn cascade(self) -> Self {
        Self { cascade: true, ..self }
    }

    fn check(self) -> Result<RelationInfo> {
        let Self { schema, exclusive, acyclic, cascade, one_to_one, symmetric } = self;
        let schema = schema?;
        check_names(&schema, TypeKind::Relation)?;
        let Some(rules) = Rules::stated([exclusive, acyclic, cascade, one_to_one, symmetric])
        else {
            let problem = "a symmetric relation cannot be acyclic, since each link leads back";
            let error = DataError::new(DataErrorKind::BadSchema, problem);
            return Err(error.with_help("keep one of the two rules").about(schema.name()).into());
        };
        Ok(RelationInfo::defined(schema.name(), rules, schema.clone()))
    }
}

impl<S: IntoSchema> From<S> for RelationDefinition {
    fn from(schema: S) -> Self {
        Self::new(schema)
    }
}

impl World {
    /// Makes a resource that has no Rust type, and gives it its default unless it has a value.
    ///
    /// If the world knows a resource of this name, that one stays, and must have the same fields.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # let mut world = World::new();
    /// world.define_resource(Schema::record("Wind").field::<f32>("knots").default(5.0))?;
    /// assert_eq!(world.get_resource_value("Wind", "knots")?, Value::F32(5.0));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn define_resource(&mut self, schema: impl IntoSchema) -> Result<()> {
        let schema = schema.into_schema()?;
        check_names(&schema, TypeKind::Resource)?;
        let mut world = self.guard();
        let kind = match world.resources().infos().find(|info| info.name() == schema.name()) {
            Some(known) if has_same_fields(known.schema(), &schema) => known.kind.clone(),
            Some(known) => {
                return Err(Error::Redefined { kind: TypeKind::Resource, name: known.kind.name() });
            }
            None => ResourceType::defined(schema.name(), schema.clone()),
        };
        let default = kind.decode(&mut Decoder::new(&schema.default_bytes()?))?;
        let position = world.register_resource(kind);
        if world.resources().get_at(position).is_none() {
            world.set_resource_at(position, Some(default));
        }
        Ok(())
    }

    /// Makes a relation that has no Rust type, from its payload's schema or a [`RelationDefinition`].
    ///
    /// If the world knows a relation of this name, that one stays, and must have the same fields and
    /// rules.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// use sheaf_ecs::runtime::RelationDefinition;
    /// # let mut world = World::new();
    /// # let [ship, port] = [(); 2].map(|()| world.spawn(()));
    /// world.define_relation(RelationDefinition::new(Schema::record("DockedAt")).exclusive())?;
    /// world.relate_named(ship, "DockedAt", port, Value::record([]))?;
    /// assert!(world.sources_named(port, "DockedAt")?.eq([ship]));
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn define_relation(&mut self, definition: impl Into<RelationDefinition>) -> Result<()> {
        let new = definition.into().check()?;
        // Any world may come to use the library's own relation, whose name has no prefix.
        let child_of = RelationInfo::of::<ChildOf>();
        let known = self.relation_types().chain([&child_of]).find(|info| info.name() == new.name());
        let has_same_payload = |known: &RelationInfo| {
            new.schema().is_some_and(|schema| has_same_fields(known.schema(), schema))
        };
        let info = match known {
            Some(known) if known.rules() == new.rules() && has_same_payload(known) => known.clone(),
            Some(known) => {
                return Err(Error::Redefined { kind: TypeKind::Relation, name: known.type_name() });
            }
            None => new,
        };
        self.guard().admit_relation(&info);
        Ok(())
    }
}

/// Whether the values of both types have the same parts, and so the same bytes.
fn has_same_fields(known: Option<&Schema>, new: &Schema) -> bool {
    known.is_some_and(|known| Evolution::plan(known, new).is_ok_and(|plan| plan.is_identity()))
}
