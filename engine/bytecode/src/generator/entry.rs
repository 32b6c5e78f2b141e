//! The ways in: compiling each kind of source text, and compiling a function when it is first called.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_syntax::ast::{self, Code, Export, FunctionId};
use tierup_syntax::scope::VariableKind;
use tierup_syntax::{Arena, Context, Error, FunctionKind, FunctionRecord, Goal, Guard, Name, Names, Options, parse};

use super::literals::Naming;
use super::scopes::Environment;
use super::top_level::MODULE_HANDLE;
use super::{Generator, Unit};
use crate::image::Image;
use crate::module::{Import, IndirectExport, LocalExport, ModuleInfo, ModuleRequest};
use crate::{Bytecode, FunctionFlags, FunctionInfo, Source, Text};

/// What a function's bytecode is made from.
pub struct Body(BodyState);

enum BodyState {
    Lazy { names: Rc<RefCell<Names>>, debuggable: bool, record: Rc<FunctionRecord>, environment: Environment },
    Ready(Box<Bytecode>),
    Stored { image: Rc<Image>, record: usize },
}

impl Body {
    /// The body of a function that is compiled already.
    pub fn ready(bytecode: Bytecode) -> Body {
        Body(BodyState::Ready(Box::new(bytecode)))
    }

    pub(crate) fn stored(image: Rc<Image>, record: usize) -> Body {
        Body(BodyState::Stored { image, record })
    }
}

/// What the code passed to one direct `eval` can see.
pub struct EvalSite {
    pub(super) names: Rc<RefCell<Names>>,
    pub(super) environment: Environment,
    pub(super) context: Context,
}

impl Unit {
    fn new(source: Rc<Source>, options: Options) -> Unit {
        Unit { source, names: Rc::default(), debuggable: options.debuggable }
    }

    fn parse<T>(
        &self,
        goal: Goal<'_>,
        options: Options,
        then: impl FnOnce(&Names, &Code<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (arena, mut names) = (Arena::new(), self.names.borrow_mut());
        let code = parse(&self.source.text, goal, &mut names, &arena, options)?;
        then(&names, &code)
    }

    /// The function that is the whole source text.
    fn whole<'a>(
        &'a self,
        names: &'a Names,
        code: &'a Code<'a>,
        mut flags: FunctionFlags,
        environment: Environment,
        options: Options<'a>,
        emit: impl FnOnce(&mut Generator<'a>),
    ) -> Result<Rc<FunctionInfo>, Error> {
        flags.set(FunctionFlags::STRICT, code.strict);
        let mut generator = Generator::new(self, names, code, flags, environment, Guard::new(options));
        emit(&mut generator);
        let (body, span) = (Body::ready(generator.finish(0)?), 0..self.source.text.len() as u32);
        Ok(Rc::new(FunctionInfo {
            source: self.source.clone(),
            name: "".into(),
            inferred_name: None,
            length: 0,
            flags,
            span,
            body,
        }))
    }

    fn program(&self, goal: Goal<'_>, environment: Environment, options: Options) -> Result<Rc<FunctionInfo>, Error> {
        self.parse(goal, options, |names, code| {
            self.whole(names, code, FunctionFlags::TOP_LEVEL, environment, options, Generator::program)
        })
    }
}

/// Close the result over `undefined` and call it with the global `this`. It returns the script's completion value.
pub fn compile_script(source: Rc<Source>, options: Options) -> Result<Rc<FunctionInfo>, Error> {
    Unit::new(source, options).program(Goal::Script, Environment::default(), options)
}

/// For a direct `eval`, close the result over the scope of the call. An indirect one has no `site` and no scope.
pub fn compile_eval(source: Rc<Source>, site: Option<&EvalSite>, options: Options) -> Result<Rc<FunctionInfo>, Error> {
    let Some(site) = site else {
        let goal = Goal::Eval { context: Context::empty(), private_names: &[] };
        return Unit::new(source, options).program(goal, Environment::default(), options);
    };
    let may_use_private_names = site.context.contains(Context::STRICT) && source.text.contains(&b'#');
    let bindings =
        site.environment.link.scopes().take_while(|_| may_use_private_names).flat_map(|scope| &scope.bindings);
    let private_names: Vec<Name> =
        bindings.filter(|it| matches!(it.kind, VariableKind::Private(_))).map(|it| it.name).collect();
    let goal = Goal::Eval { context: site.context, private_names: &private_names };
    Unit { source, names: site.names.clone(), debuggable: options.debuggable }.program(
        goal,
        site.environment.clone(),
        options,
    )
}

/// A script that gives the function which the `Function` constructor or one of its kin has put together.
/// `parameters_end` is the offset of the `)` that the constructor put after the parameters.
pub fn compile_dynamic_function(
    source: Rc<Source>,
    parameters_end: u32,
    options: Options,
) -> Result<Rc<FunctionInfo>, Error> {
    Unit::new(source, options).program(Goal::DynamicFunction { parameters_end }, Environment::default(), options)
}

/// A function whose body is the whole source text, as a CommonJS file is. Close it over `undefined`.
pub fn compile_function_body(
    source: Rc<Source>,
    parameters: &[&str],
    options: Options,
) -> Result<Rc<FunctionInfo>, Error> {
    let unit = Unit::new(source, options);
    let parameters: Vec<Name> = parameters.iter().map(|parameter| unit.names.borrow_mut().intern(parameter)).collect();
    unit.parse(Goal::FunctionBody { parameters: &parameters }, options, |names, code| {
        unit.whole(names, code, FunctionFlags::empty(), Environment::default(), options, |it| {
            it.function_body(&"".into(), None)
        })
    })
}

pub fn compile_module(source: Rc<Source>, options: Options) -> Result<ModuleInfo, Error> {
    let unit = Unit::new(source, options);
    unit.parse(Goal::Module, options, |names, code| {
        let syntax = &code.module;
        let mut boxes = FxHashMap::default();
        let mut slot_of = |name| {
            let next = MODULE_HANDLE.index + 1 + boxes.len() as u32;
            *boxes.entry(name).or_insert(next)
        };
        let import = |it: &ast::Import| Import {
            request: it.request,
            name: it.imported.map(Into::into),
            slot: slot_of(it.local),
            position: it.position,
        };
        let imports: Vec<Import> = syntax.imports.iter().map(import).collect();
        let imported: FxHashMap<Name, &ast::Import> = syntax.imports.iter().map(|it| (it.local, it)).collect();
        let (mut local_exports, mut indirect_exports, mut star_exports) = (Vec::new(), Vec::new(), Vec::new());
        for export in &syntax.exports {
            let (exported, request, imported, position) = match *export {
                Export::Indirect { exported, request, imported, position } => (exported, request, imported, position),
                Export::Local { exported, local, position } if let Some(it) = imported.get(&local) => {
                    (exported, it.request, it.imported, position)
                }
                Export::Local { exported, local, .. } => {
                    local_exports.push(LocalExport { name: exported.into(), slot: slot_of(local) });
                    continue;
                }
                Export::Star { request } => {
                    star_exports.push(request);
                    continue;
                }
            };
            indirect_exports.push(IndirectExport {
                name: exported.into(),
                request,
                imported: imported.map(Into::into),
                position,
            });
        }
        let request = |it: &ast::ModuleRequest| ModuleRequest {
            specifier: it.specifier.into(),
            attributes: it.attributes.iter().map(|&(key, value)| (Text::from(names.text(key)), value.into())).collect(),
            position: it.position,
        };
        let environment = Environment { level: MODULE_HANDLE.level, ..Environment::default() };
        Ok(ModuleInfo {
            function: unit
                .whole(names, code, FunctionFlags::TOP_LEVEL, environment, options, |it| it.module(&boxes))?,
            requests: syntax.requests.iter().map(request).collect(),
            imports,
            local_exports,
            indirect_exports,
            star_exports,
            slot_count: MODULE_HANDLE.index + 1 + boxes.len() as u32,
            has_await: syntax.has_top_level_await,
        })
    })
}

impl FunctionInfo {
    /// Generates the function's bytecode. Its early errors were found with its script, so this fails only at a limit.
    /// It is debuggable if its script was, whatever `options` say.
    pub fn compile(&self, options: Options) -> Result<Bytecode, Error> {
        let (names, debuggable, record, environment) = match &self.body.0 {
            BodyState::Stored { image, record } => {
                let unreadable =
                    || Error::limit(self.span.start, "The function's entry in the code cache is unreadable");
                return image.function(&self.source, *record).ok_or_else(unreadable);
            }
            BodyState::Ready(bytecode) => return Ok(Bytecode::clone(bytecode)),
            BodyState::Lazy { names, debuggable, record, environment } => {
                (names.clone(), *debuggable, record, environment.clone())
            }
        };
        let unit = Unit { source: self.source.clone(), names, debuggable };
        unit.parse(Goal::Function(record), Options { debuggable, ..options }, |names, code| {
            let mut generator = Generator::new(&unit, names, code, self.flags, environment, Guard::new(options));
            generator.asm.position = record.head.parameters_start;
            generator.function_body(&self.name, Some(record.end - 1));
            generator.finish(record.head.parameters_start)
        })
    }
}

impl Generator<'_> {
    pub(super) fn lazy_function(&self, id: FunctionId, naming: &Naming, environment: Environment) -> FunctionInfo {
        let record = self.code.functions[id.0 as usize].clone();
        let mut flags = match record.head.kind {
            FunctionKind::Declaration | FunctionKind::Expression => FunctionFlags::empty(),
            FunctionKind::Arrow => FunctionFlags::ARROW,
            FunctionKind::Method | FunctionKind::Getter | FunctionKind::Setter => FunctionFlags::METHOD,
            FunctionKind::BaseConstructor => FunctionFlags::CLASS_CONSTRUCTOR,
            FunctionKind::DerivedConstructor => FunctionFlags::CLASS_CONSTRUCTOR | FunctionFlags::DERIVED,
        };
        flags.set(FunctionFlags::STRICT, record.strict);
        flags.set(FunctionFlags::ASYNC, record.head.is_async);
        flags.set(FunctionFlags::GENERATOR, record.head.is_generator);
        FunctionInfo {
            source: self.unit.source.clone(),
            name: self.naming_text(record.head.name, naming),
            inferred_name: match naming {
                Naming::Inferred(path) if record.head.name.is_none() => Some(path.clone()),
                _ => None,
            },
            length: record.length,
            flags,
            span: record.head.start..record.end,
            body: Body(BodyState::Lazy {
                names: self.unit.names.clone(),
                debuggable: self.unit.debuggable,
                record,
                environment,
            }),
        }
    }
}
