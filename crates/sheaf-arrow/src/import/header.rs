//! Finds what each column of a table stands for in a world.

use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{ComponentId, ComponentInfo, Data, Schema, Value, World};

use super::numbers::Notation;
use super::table::Table;
use crate::error::{Quoted, TableError};
use crate::layout::{
    ENTITY, KEY, MOST_SPREAD_DEPTH, ORDER, PAYLOAD, Spread, covers, field_path, is_nullable,
    only_field, scalar_in,
};

/// What pandas and R call the column of row numbers that they add.
const ROW_NUMBERS: [&str; 3] = ["", "Unnamed: 0", "__index_level_0__"];

/// The columns of a table, by what they stand for.
pub(super) struct Header {
    pub(super) entity: Option<usize>,
    pub(super) key: Option<usize>,
    pub(super) components: Vec<ComponentColumns>,
    pub(super) relations: Vec<RelationColumns>,
    pub(super) notation: Notation,
}

pub(super) struct ComponentColumns {
    pub(super) id: ComponentId,
    pub(super) schema: Schema,
    pub(super) default: Value,
    /// The column that says which rows have the component.
    pub(super) flag: Option<usize>,
    pub(super) parts: Vec<Part>,
    /// Whether the table has a column for every field.
    pub(super) is_complete: bool,
    /// Whether a value can have nothing but nulls.
    pub(super) can_be_blank: bool,
    pub(super) may_hold_entities: bool,
}

/// A column that holds a part of a component.
pub(super) struct Part {
    pub(super) column: usize,
    pub(super) path: String,
    pub(super) schema: Schema,
    pub(super) is_nullable: bool,
}

pub(super) struct RelationColumns {
    pub(super) name: String,
    pub(super) targets: usize,
    pub(super) order: Option<usize>,
    pub(super) payload: Option<usize>,
}

enum Meaning {
    Entity,
    Key,
    Part {
        component: ComponentId,
        path: String,
        schema: Schema,
    },
    /// The suffix says which of the relation's columns it is.
    Link {
        relation: String,
        suffix: &'static str,
    },
}

/// Looks up the names of columns in a world.
pub(super) struct Vocabulary<'w> {
    world: &'w World,
    /// With the hidden tags of archetypes.
    components: Vec<&'w ComponentInfo>,
}

impl Header {
    pub(super) fn read(
        table: &Table,
        world: &World,
        ignored: &[String],
    ) -> Result<Self, TableError> {
        let vocabulary = Vocabulary::of(world);
        let mut header = Self {
            entity: None,
            key: None,
            components: Vec::new(),
            relations: Vec::new(),
            notation: Notation::PLAIN,
        };
        let mut links = Vec::new();
        for (column, name) in wanted_columns(table, ignored) {
            let located = |error: TableError| error.in_column(name);
            let meaning = vocabulary.meaning(name).map_err(located)?;
            let earlier = match meaning.ok_or_else(|| located(vocabulary.unknown(name)))? {
                Meaning::Entity => header.entity.replace(column),
                Meaning::Key => header.key.replace(column),
                Meaning::Part { component, path, schema } => {
                    let part = Part { column, path, is_nullable: is_nullable(&schema), schema };
                    header.component(world, component).map_err(located)?.parts.push(part);
                    None
                }
                Meaning::Link { relation, suffix } => {
                    let place = (relation, suffix);
                    let earlier = links.iter().find(|(other, _)| *other == place).map(|one| one.1);
                    links.push((place, column));
                    earlier
                }
            };
            if let Some(earlier) = earlier {
                return Err(given_twice(table, [earlier, column]));
            }
        }
        for component in &mut header.components {
            component.settle(table)?;
        }
        header.add_relations(table, &links)?;
        header.notation = table.notation(&header.columns_of_numbers(world));
        Ok(header)
    }

    fn component(
        &mut self,
        world: &World,
        id: ComponentId,
    ) -> Result<&mut ComponentColumns, TableError> {
        if let Some(position) = self.components.iter().position(|known| known.id == id) {
            return Ok(&mut self.components[position]);
        }
        let info = world.component_info(id)?;
        let schema = match info.schema() {
            Some(schema) => schema.clone(),
            None if info.is_membership() => Schema::record(info.name()).build()?,
            None => {
                let problem = format!("the component `{}` is not `Data`", info.name());
                return Err(TableError::new(problem, "derive `Data` for it, or ignore the column"));
            }
        };
        Ok(self.components.push_mut(ComponentColumns {
            id,
            default: schema.default_value()?,
            may_hold_entities: schema.may_hold_entities(),
            schema,
            flag: None,
            parts: Vec::new(),
            is_complete: false,
            can_be_blank: false,
        }))
    }

    fn add_relations(
        &mut self,
        table: &Table,
        links: &[((String, &str), usize)],
    ) -> Result<(), TableError> {
        for ((name, suffix), column) in links {
            let find = |suffix| {
                links.iter().find(|one| one.0.0 == *name && one.0.1 == suffix).map(|one| one.1)
            };
            let targets = find("").ok_or_else(|| {
                let problem = format!("the table has no column `{name}`, with the links' targets");
                TableError::new(problem, "add it").in_column(&table.names[*column])
            })?;
            if suffix.is_empty() {
                let name = name.clone();
                let order = find(ORDER);
                let payload = find(PAYLOAD);
                self.relations.push(RelationColumns { name, targets, order, payload });
            }
        }
        Ok(())
    }

    fn columns_of_numbers(&self, world: &World) -> Vec<usize> {
        let is_numeric = |scalar: Scalar| scalar.is_number() || scalar == Scalar::Duration;
        let parts = self.components.iter().flat_map(|component| &component.parts);
        let payloads = self.relations.iter().filter_map(|relation| {
            Some((relation.payload?, world.relation_named(&relation.name).ok()?.schema()?))
        });
        let typed = parts.map(|part| (part.column, &part.schema)).chain(payloads);
        typed.filter(|one| scalar_in(one.1).is_some_and(is_numeric)).map(|one| one.0).collect()
    }
}

impl ComponentColumns {
    /// Tells the flag from the parts, once all the columns are known.
    fn settle(&mut self, table: &Table) -> Result<(), TableError> {
        let spread = Spread::of(self.schema.name(), &self.schema);
        // A component that is an option has two columns with no path, and the flag's name is shorter.
        let wholes = (0..self.parts.len()).filter(|part| self.parts[*part].path.is_empty());
        let whole = wholes.min_by_key(|part| table.names[self.parts[*part].column].len());
        let is_flag = |whole: &usize| {
            let column = self.parts[*whole].column;
            spread.leaves.is_empty()
                || self.parts.len() > 1
                || (spread.needs_flag
                    && !table.names[column].ends_with(".0")
                    && table.holds_flags(column))
        };
        if let Some(whole) = whole.filter(is_flag) {
            self.flag = Some(self.parts.remove(whole).column);
        }
        for (position, part) in self.parts.iter().enumerate() {
            let overlaps =
                |other: &&Part| covers(&other.path, &part.path) || covers(&part.path, &other.path);
            let same_name = self.flag.filter(|flag| table.names[*flag] == table.names[part.column]);
            let earlier = self.parts[..position].iter().find(overlaps).map(|other| other.column);
            if let Some(earlier) = earlier.or(same_name) {
                return Err(given_twice(table, [earlier, part.column]));
            }
        }
        let is_given = |path: &str| self.parts.iter().any(|part| covers(&part.path, path));
        self.is_complete = spread.leaves.iter().all(|leaf| is_given(&leaf.path));
        self.can_be_blank = spread.needs_flag;
        Ok(())
    }

    /// A column to name in an error about the whole component.
    pub(super) fn first_column(&self) -> usize {
        self.flag.unwrap_or_else(|| self.parts[0].column)
    }
}

impl<'w> Vocabulary<'w> {
    pub(super) fn of(world: &'w World) -> Self {
        Self { world, components: world.component_types().collect() }
    }

    pub(super) fn knows(&self, column: &str) -> bool {
        !matches!(self.meaning(column), Ok(None))
    }

    /// Whether the column is of a type that the world has, be its field right or wrong.
    pub(super) fn knows_type(&self, column: &str) -> bool {
        let owner = column.split(['.', '[']).next().unwrap_or_default();
        self.knows(column) || self.knows(owner)
    }

    /// Capitals count only where two meanings differ in nothing else.
    fn meaning(&self, column: &str) -> Result<Option<Meaning>, TableError> {
        for ignores_case in [false, true] {
            let mut found = self.meanings(Name { text: column, ignores_case });
            if found.len() > 1 {
                let help = "give one of the types another name";
                return Err(TableError::new("the name fits several of the world's types", help));
            }
            if let Some(only) = found.pop() {
                return Ok(Some(only));
            }
        }
        Ok(None)
    }

    fn meanings(&self, column: Name<'_>) -> Vec<Meaning> {
        let mut found = Vec::new();
        found.extend(column.is(ENTITY).then_some(Meaning::Entity));
        found.extend(column.is(KEY).then_some(Meaning::Key));
        let tag = self.world.component_named(column.text).ok().filter(|tag| tag.is_membership());
        for info in self.components.iter().copied().chain(tag) {
            let part = |rest: Name<'_>| match info.schema() {
                Some(schema) if rest.is(".0") && is_bare_option(schema) => {
                    Some((String::new(), schema.clone()))
                }
                Some(schema) => find_part(schema, String::new(), rest, 0),
                None => rest.is("").then(|| (String::new(), bool::schema().clone())),
            };
            let part = column.after_type(info.name(), info.schema()).find_map(part);
            found.extend(part.map(|(path, schema)| Meaning::Part {
                component: info.id(),
                path,
                schema,
            }));
        }
        for info in self.world.relation_types() {
            let suffix = |rest: Name<'_>| ["", ORDER, PAYLOAD].into_iter().find(|one| rest.is(one));
            let suffix = column.after_type(info.name(), info.schema()).find_map(suffix);
            found.extend(
                suffix.map(|suffix| Meaning::Link { relation: info.name().to_owned(), suffix }),
            );
        }
        found
    }

    fn unknown(&self, column: &str) -> TableError {
        let mut known = vec![ENTITY.to_owned(), KEY.to_owned()];
        known.extend(self.world.relation_types().map(|info| info.name().to_owned()));
        for info in &self.components {
            let leaves = info.schema().map(|schema| Spread::of(info.name(), schema).leaves);
            known.extend(leaves.into_iter().flatten().map(|leaf| leaf.name));
            known.push(info.name().to_owned());
        }
        let column: String = column.to_lowercase().chars().take(128).collect();
        let distance = |name: &String| {
            let name = name.to_lowercase();
            // A table that was made by hand often has the fields' names alone.
            let is_field = name.rsplit_once('.').is_some_and(|(_, field)| field == column);
            if is_field { 1 } else { strsim::osa_distance(&name, &column) }
        };
        let closest = known.iter().min_by_key(|name| distance(name));
        let help = match closest.filter(|name| distance(name) <= column.len().div_ceil(3)) {
            Some(meant) => {
                format!("did you mean `{meant}`? If not, drop the column or give it to `ignore`")
            }
            None => "name it as in `Component.field`, drop it, or give it to `ignore`".to_owned(),
        };
        TableError::new("no component, field or relation has this name", help)
    }
}

/// What is left of a column's name.
#[derive(Clone, Copy)]
struct Name<'a> {
    text: &'a str,
    ignores_case: bool,
}

impl<'a> Name<'a> {
    fn after(self, prefix: &str) -> Option<Self> {
        let (start, text) = self.text.split_at_checked(prefix.len())?;
        let fits = start == prefix || (self.ignores_case && start.eq_ignore_ascii_case(prefix));
        fits.then_some(Self { text, ..self })
    }

    fn is(self, whole: &str) -> bool {
        self.after(whole).is_some_and(|rest| rest.text.is_empty())
    }

    /// What follows each of the names that a type answers to.
    fn after_type(self, name: &'a str, schema: Option<&'a Schema>) -> impl Iterator<Item = Self> {
        let aliases = schema.into_iter().flat_map(Schema::aliases).map(String::as_str);
        let short = name.strip_prefix("sheaf::").filter(|_| self.ignores_case);
        [name].into_iter().chain(aliases).chain(short).filter_map(move |name| self.after(name))
    }
}

fn is_bare_option(schema: &Schema) -> bool {
    matches!(schema.shape(), Shape::Option(_))
}

/// The path and the type of the part of `schema` that `rest` names.
fn find_part(
    schema: &Schema,
    path: String,
    rest: Name<'_>,
    depth: usize,
) -> Option<(String, Schema)> {
    if rest.text.is_empty() {
        return Some((path, schema.clone()));
    }
    let deeper = (depth < MOST_SPREAD_DEPTH).then_some(depth + 1)?;
    match schema.shape() {
        Shape::Record(fields) => {
            let inside = only_field(&fields)
                .and_then(|only| find_part(&only, field_path(&path, "0"), rest, deeper));
            inside.or_else(|| {
                fields.iter().find_map(|field| {
                    let names = field.aliases().iter().map(String::as_str).chain([field.name()]);
                    let steps = names.flat_map(|name| [format!(".{name}"), format!("[{name}]")]);
                    steps.filter_map(|step| rest.after(&step)).find_map(|rest| {
                        find_part(&field.schema(), field_path(&path, field.name()), rest, deeper)
                    })
                })
            })
        }
        Shape::Array(item, len) => {
            let (index, text) = rest.text.strip_prefix('[')?.split_once(']')?;
            let index = index.parse::<usize>().ok().filter(|index| *index < len)?;
            find_part(&item, format!("{path}[{index}]"), Name { text, ..rest }, deeper)
        }
        _ => None,
    }
}

/// The position and the name of each column that is not to be passed over.
pub(super) fn wanted_columns<'t>(
    table: &'t Table,
    ignored: &[String],
) -> impl Iterator<Item = (usize, &'t str)> {
    let names = table.names.iter().map(|name| name.as_str()).enumerate();
    names.filter(|(_, name)| !ROW_NUMBERS.contains(name) && !ignored.iter().any(|one| one == name))
}

fn given_twice(table: &Table, [first, second]: [usize; 2]) -> TableError {
    let problem = format!("the column {} holds the same already", Quoted(&table.names[first]));
    TableError::new(problem, "delete one of the two").in_column(&table.names[second])
}
