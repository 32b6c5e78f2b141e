//! Names for backtraces and events. They are read on first use, and a damaged name section only loses names.

use rustc_hash::FxHashMap;
use tierup_backend::{FunctionLabel, Language};
use wasmparser::{Name, NameSectionReader};

use super::{FuncIndex, ModuleInfo};
use crate::{ExternType, Frame};

pub(super) type FunctionNames = FxHashMap<u32, Box<str>>;

impl ModuleInfo {
    fn read_function_names(&self) -> FunctionNames {
        let exported = self.exports.iter().filter(|export| matches!(export.ty, ExternType::Func(_)));
        let mut names: FunctionNames = exported.map(|export| (export.index, export.name.as_str().into())).collect();
        for (_, span) in self.custom_sections.iter().filter(|section| section.0 == "name") {
            for subsection in NameSectionReader::new(self.reader(span)).map_while(Result::ok) {
                if let Name::Function(map) = subsection {
                    names.extend(map.into_iter().map_while(Result::ok).map(|name| (name.index, name.name.into())));
                }
            }
        }
        names
    }

    fn function_name(&self, FuncIndex(index): FuncIndex) -> String {
        let names = self.function_names.get_or_init(|| self.read_function_names());
        names.get(&index).map_or_else(|| format!("func[{index}]"), |name| name.to_string())
    }

    pub fn label(&self, function: FuncIndex) -> FunctionLabel {
        FunctionLabel { file: self.name.clone(), ..FunctionLabel::new(Language::Wasm, self.function_name(function)) }
    }

    /// Describes the instruction at `offset`; `None` if it is in no function.
    pub fn frame_at(&self, offset: u32) -> Option<Frame> {
        let body = self.bodies.partition_point(|body| body.end <= offset);
        self.bodies.get(body).filter(|body| body.contains(&offset))?;
        let function_index = self.imported_functions() + body as u32;
        let function_name = self.function_name(FuncIndex(function_index));
        Some(Frame { function_index, function_name, module_name: self.name.to_string(), offset })
    }
}
