//! Plugins that no SDK would build: ones that are costly to compile, or that compute with no loop or call.

use tfwasm_tests::{Core, Workspace};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, CodeSection, Component, ComponentAliasSection,
    ComponentExportKind, ComponentExportSection, ComponentInstanceSection, ComponentTypeSection, ComponentValType,
    ConstExpr, DataCountSection, DataSection, ElementSection, Elements, ExportKind, ExportSection, Function,
    FunctionSection, HeapType, InstanceSection, Instruction, MemorySection, MemoryType, Module, ModuleArg,
    ModuleSection, NestedComponentSection, PrimitiveValType, RefType, TableSection, TableType, TypeSection, ValType,
};

const PLUGIN: &str = "plugins/unused.wasm";

fn workspace() -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("hello").config(r#"resource "wasm_hello_greeting" "g" { name = "World" }"#);
    ws
}

fn memories(count: usize, pages: u64) -> MemorySection {
    let mut memories = MemorySection::new();
    for _ in 0..count {
        memories.memory(MemoryType {
            minimum: pages,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        });
    }
    memories
}

fn holding(module: &Module) -> Component {
    let mut component = Component::new();
    component.section(&ModuleSection(module));
    component
}

fn empty_functions(count: usize, parameters: usize, locals: u32) -> Component {
    let (mut types, mut functions, mut code) = (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    types.ty().function(vec![ValType::I32; parameters], []);
    let mut body = Function::new((locals > 0).then_some((locals, ValType::I64)));
    body.instruction(&Instruction::End);
    for _ in 0..count {
        functions.function(0);
        code.function(&body);
    }
    holding(Module::new().section(&types).section(&functions).section(&code))
}

/// Each level holds `copies` instances of the next.
fn nested(levels: usize, copies: usize) -> Component {
    (0..levels).fold(Component::new(), |inner, _| {
        let (mut outer, mut instances) = (Component::new(), ComponentInstanceSection::new());
        for _ in 0..copies {
            instances.instantiate(0, [("", ComponentExportKind::Func, 0); 0]);
        }
        outer.section(&NestedComponentSection(&inner)).section(&instances);
        outer
    })
}

#[test]
fn a_plugin_that_would_take_too_long_to_compile_is_refused() {
    let mut entries = ElementSection::new();
    entries.passive(Elements::Functions(vec![0; 1_000_001].into()));
    let table = [
        (empty_functions(1_000_000, 0, 0), "250000 functions"),
        (empty_functions(10_000, 0, 50_000), "10000000 local variables"),
        (empty_functions(1, 1000, 0), "200 parameters and results"),
        (holding(Module::new().section(&entries)), "1000000 table entries"),
        (holding(Module::new().section(&memories(101, 1))), "100 memories and tables"),
        (nested(10, 10), "250000 definitions in all the instances"),
        (nested(1000, 1), "20 levels of nested components"),
    ];
    let ws = workspace();
    for (component, limit) in table {
        let refusal = ws.write(PLUGIN, component.finish()).plan_fails();
        refusal.says(PLUGIN).says(format!("passes the limit of {limit}")).says("split it");
    }
}

const BYTES: i32 = 64 << 20;
const ENTRIES: i32 = 1 << 20;
const DATA_BYTES: i32 = 4 << 20;

/// A plugin that, asked for its manifest, runs `instructions` and then crashes.
fn running(instructions: &[Instruction]) -> Vec<u8> {
    let (mut types, mut tables, mut exports) = (TypeSection::new(), TableSection::new(), ExportSection::new());
    types.ty().function([], [ValType::I32]);
    tables.table(TableType {
        element_type: RefType::FUNCREF,
        minimum: ENTRIES as u64,
        maximum: None,
        table64: false,
        shared: false,
    });
    exports.export("run", ExportKind::Func, 0).export("memory", ExportKind::Memory, 0);
    let mut body = Function::new([]);
    for instruction in instructions.iter().chain(&[Instruction::Unreachable, Instruction::End]) {
        body.instruction(instruction);
    }
    let mut module = Module::new();
    module.section(&types).section(FunctionSection::new().function(0)).section(&tables);
    module.section(&memories(1, BYTES as u64 >> 16)).section(&exports).section(&DataCountSection { count: 2 });
    module.section(CodeSection::new().function(&body));
    module.section(DataSection::new().passive(vec![7; DATA_BYTES as usize]).active(0, &ConstExpr::i32_const(0), [1]));

    let (mut aliases, mut types) = (ComponentAliasSection::new(), ComponentTypeSection::new());
    for (kind, name) in [(ExportKind::Func, "run"), (ExportKind::Memory, "memory")] {
        aliases.alias(Alias::CoreInstanceExport { instance: 0, kind, name });
    }
    let text = ComponentValType::Primitive(PrimitiveValType::String);
    types.function().params([("", text); 0]).result(Some(text));
    let mut component = holding(&module);
    component
        .section(InstanceSection::new().instantiate(0, [("", ModuleArg::Instance(0)); 0]))
        .section(&aliases)
        .section(&types)
        .section(CanonicalFunctionSection::new().lift(0, 0, [CanonicalOption::Memory(0)]))
        .section(ComponentInstanceSection::new().export_items([("manifest", ComponentExportKind::Func, 0)]))
        .section(ComponentExportSection::new().export(
            "tfwasm:plugin/describe@1.0.0",
            ComponentExportKind::Instance,
            0,
            None,
        ));
    component.finish()
}

#[test]
fn bulk_instructions_in_a_row_are_stopped_at_the_limit() {
    use Instruction::*;
    let ws = workspace();
    ws.write(ws.outside("policy.toml"), r#"max_cpu = "200ms""#).env("TFWASM_POLICY", ws.outside("policy.toml"));
    ws.env("TF_LOG_PROVIDER", "debug");
    let row =
        |count, second, length, instruction| vec![[I32Const(0), second, I32Const(length), instruction]; count].concat();
    let fills = row(500, I32Const(7), BYTES, MemoryFill(0));
    let table = [
        (fills.clone(), FIRST_TIER),
        (row(500, I32Const(1), BYTES - 1, MemoryCopy { src_mem: 0, dst_mem: 0 }), FIRST_TIER),
        (row(10_000, I32Const(0), DATA_BYTES, MemoryInit { mem: 0, data_index: 0 }), FIRST_TIER),
        (row(3000, RefNull(HeapType::FUNC), ENTRIES, TableFill(0)), FIRST_TIER),
        (row(3000, I32Const(1), ENTRIES - 1, TableCopy { src_table: 0, dst_table: 0 }), FIRST_TIER),
        // The quick compiler has no tail calls.
        ([fills, vec![Unreachable, ReturnCall(0)]].concat(), "optimized"),
    ];
    for (instructions, tier) in table {
        let stopped = ws.write(PLUGIN, running(&instructions)).plan_fails();
        stopped.says("it used more than 200ms of CPU time").says(format!("compiled {PLUGIN} ({tier})"));
    }
    ws.write(PLUGIN, running(&row(1, I32Const(7), 1 << 16, MemoryFill(0)))).plan_fails().says("the plugin crashed");
}

const FIRST_TIER: &str = if cfg!(target_arch = "x86_64") { "quick" } else { "optimized" };
