//! `import` and `export`. They go into [`ModuleSyntax`](crate::ast::ModuleSyntax); only the declarations that they
//! wrap stay in the tree.

use rustc_hash::FxHashSet;

use super::statements::Place;
use super::{Parsed, Parser};
use crate::ast::{DeclarationKind, Export, Import, ModuleRequest, Pattern, Statement, StatementKind};
use crate::names::Name;
use crate::scope::VariableKind;
use crate::text::Text;
use crate::token::{Token, TokenKind};

impl<'a> Parser<'a, '_> {
    pub(super) fn module_items(&mut self) -> Parsed<&'a [Statement<'a>]> {
        let mut statements = self.list();
        while !self.at(TokenKind::End) {
            let position = self.start();
            if self.at(TokenKind::Import) && !matches!(self.scanner.peek(1).kind, TokenKind::LeftParen | TokenKind::Dot)
            {
                self.import()?;
            } else if self.eat(TokenKind::Export) {
                statements.push(Statement { kind: self.export(position)?, position });
            } else {
                statements.push(self.statement(Place::List)?);
            }
        }
        self.check_exports()?;
        Ok(statements.into_bump_slice())
    }

    fn check_exports(&mut self) -> Parsed<()> {
        let mut seen = FxHashSet::default();
        for index in 0..self.module.exports.len() {
            let (exported, position) = match self.module.exports[index] {
                Export::Local { local, position, .. } if self.shared.scopes.find(local).is_none() => {
                    let name = self.scanner.names.text(local);
                    return self.fail(position, format!("Export '{name}' is not defined in module"));
                }
                Export::Local { exported, position, .. } | Export::Indirect { exported, position, .. } => {
                    (exported, position)
                }
                Export::Star { .. } => continue,
            };
            if !seen.insert(exported.to_string()) {
                return self.fail(position, format!("Duplicate export of '{exported}'"));
            }
        }
        Ok(())
    }

    fn name_text(&self, name: Name) -> Text<'a> {
        Text(self.arena.alloc_slice_copy(self.scanner.names.bytes(name)))
    }

    /// A word, or a string that is well-formed Unicode.
    fn export_name(&mut self) -> Parsed<Text<'a>> {
        let token = self.token();
        if token.kind.is_word() {
            self.advance();
            return Ok(self.name_text(token.name));
        }
        let text = self.string()?;
        if char::decode_utf16(text.utf16()).any(|decoded| decoded.is_err()) {
            return self.fail(token.span.start, "Invalid module export name: contains unpaired surrogate");
        }
        Ok(text)
    }

    /// `{ a, b as c }`: the first and the last name of each item, with their tokens.
    fn specifiers(&mut self) -> Parsed<Vec<[(Token, Text<'a>); 2]>> {
        self.expect(TokenKind::LeftBrace)?;
        let mut specifiers = Vec::new();
        while !self.eat(TokenKind::RightBrace) {
            let first = (self.token(), self.export_name()?);
            let last = if self.eat_word(Name::AS) { (self.token(), self.export_name()?) } else { first };
            specifiers.push([first, last]);
            self.separator(TokenKind::RightBrace)?;
        }
        Ok(specifiers)
    }

    /// The specifier, its attributes and the end of the declaration.
    fn request(&mut self) -> Parsed<usize> {
        let position = self.start();
        let specifier = self.string()?;
        let (mut attributes, mut keys) = (Vec::new(), FxHashSet::default());
        if self.eat(TokenKind::With) {
            self.expect(TokenKind::LeftBrace)?;
            while !self.eat(TokenKind::RightBrace) {
                let (position, key) = (self.start(), self.export_name()?.to_string());
                let name = self.scanner.names.intern(&key);
                if !keys.insert(name) {
                    return self.fail(position, format!("Import attribute has duplicate key '{key}'"));
                }
                self.expect(TokenKind::Colon)?;
                attributes.push((name, self.string()?));
                self.separator(TokenKind::RightBrace)?;
            }
        }
        self.semicolon()?;
        self.module.requests.push(ModuleRequest { specifier, attributes, position });
        Ok(self.module.requests.len() - 1)
    }

    fn import(&mut self) -> Parsed<()> {
        self.advance();
        let mut bindings = Vec::new();
        if !self.at(TokenKind::String) {
            let has_default = self.at(TokenKind::Identifier);
            if has_default {
                bindings.push((Some(Text(b"default")), self.identifier_token()?));
            }
            if !has_default || self.eat(TokenKind::Comma) {
                if self.eat(TokenKind::Star) {
                    self.expect_word(Name::AS)?;
                    bindings.push((None, self.identifier_token()?));
                } else {
                    bindings.extend(
                        self.specifiers()?.into_iter().map(|[(_, imported), (local, _)]| (Some(imported), local)),
                    );
                }
            }
            self.expect_word(Name::FROM)?;
        }
        let request = self.request()?;
        for (imported, token) in bindings {
            let (local, position) = (self.local_name(token)?, token.span.start);
            self.check_binding_name(local, position)?;
            self.declare(local, VariableKind::Import, position)?;
            self.module.imports.push(Import { request, imported, local, position });
        }
        Ok(())
    }

    fn local_name(&mut self, token: Token) -> Parsed<Name> {
        if token.kind == TokenKind::String {
            return self.fail(token.span.start, "A string cannot name a local binding");
        }
        self.check_identifier(token.name, token.span.start).map(|()| token.name)
    }

    fn export(&mut self, position: u32) -> Parsed<StatementKind<'a>> {
        if self.eat(TokenKind::Star) {
            let exported = if self.eat_word(Name::AS) { Some(self.export_name()?) } else { None };
            self.expect_word(Name::FROM)?;
            let request = self.request()?;
            self.module.exports.push(match exported {
                Some(exported) => Export::Indirect { exported, request, imported: None, position },
                None => Export::Star { request },
            });
            return Ok(StatementKind::Empty);
        }
        if self.at(TokenKind::LeftBrace) {
            let specifiers = self.specifiers()?;
            let request =
                if self.eat_word(Name::FROM) { Some(self.request()?) } else { self.semicolon().map(|()| None)? };
            for [(token, first), (_, exported)] in specifiers {
                let position = token.span.start;
                let export = match request {
                    Some(request) => Export::Indirect { exported, request, imported: Some(first), position },
                    None => Export::Local { exported, local: self.local_name(token)?, position },
                };
                self.module.exports.push(export);
            }
            return Ok(StatementKind::Empty);
        }
        let fallback = self.eat(TokenKind::Default).then_some(Name::DEFAULT_EXPORT);
        let (local, statement) = if self.at_function() {
            self.function_declaration(fallback)?
        } else if self.at(TokenKind::Class) {
            self.class_declaration(fallback)?
        } else if let Some(local) = fallback {
            let value = self.assignment()?;
            self.semicolon()?;
            (local, self.declare_as(local, DeclarationKind::Const, value)?)
        } else {
            return self.export_variables();
        };
        let exported = if fallback.is_some() { Text(b"default") } else { self.name_text(local) };
        self.module.exports.push(Export::Local { exported, local, position });
        Ok(statement)
    }

    fn export_variables(&mut self) -> Parsed<StatementKind<'a>> {
        let Some(kind @ (DeclarationKind::Var | DeclarationKind::Let | DeclarationKind::Const)) =
            self.declaration_kind()
        else {
            return self.unexpected();
        };
        let statement = self.declaration_statement(kind)?;
        let StatementKind::Declaration(declaration) = statement else { unreachable!("a declaration was parsed") };
        let mut pending: Vec<Pattern> = declaration.bindings.iter().map(|binding| binding.pattern).collect();
        while let Some(pattern) = pending.pop() {
            match pattern {
                Pattern::Array(array) => {
                    pending.extend(array.elements.iter().flatten().map(|element| element.pattern).chain(array.rest))
                }
                Pattern::Object(object) => {
                    pending.extend(
                        object
                            .properties
                            .iter()
                            .map(|(_, element)| element.pattern)
                            .chain(object.rest.map(Pattern::Target)),
                    );
                }
                Pattern::Target(target) => {
                    let local = pattern.name().expect("declarations bind only names");
                    self.module.exports.push(Export::Local {
                        exported: self.name_text(local),
                        local,
                        position: target.span.start,
                    });
                }
            }
        }
        Ok(statement)
    }
}
