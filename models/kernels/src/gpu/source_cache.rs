//! Keeps the WGSL of our large kernels on disk. CubeCL takes most of a start to generate it, and stores only SPIR-V.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;
use std::{fs, io};

use cubecl::ir::metadata::Info;
use cubecl::ir::{DeviceProperties, ElemType, Scope};
use cubecl::prelude::{Client, CubeKernel, KernelDefinition, KernelId, KernelMetadata, KernelSettings};
use cubecl::wgpu::WgslCompiler;
use cubecl::{Compiler, PrecompiledSource};

/// The kernels of another build are deleted once it has added none for so long.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Each build of the program has its own, since any change to it may change a kernel.
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let user_cache =
        std::env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let builds = user_cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("foveate/kernels");
    let folder = builds.join(format!("{:016x}", hash(buildid::build_id()?)));
    if !folder.exists() {
        remove_old_builds(&builds).ok();
    }
    Some(folder)
});

/// Launches a `#[cube(launch)]` kernel as its own `launch` does, but takes its source from the disk if it is there.
///
/// Each argument is followed by the type of its parameter, and the comptime ones come last. No argument may launch
/// a kernel while it is evaluated, since CubeCL gathers a thread's scalars in one place.
macro_rules! launch_cached {
    (
        $kernel:ty $(where $size:ty = $value:expr)?, $client:expr, $count:expr, $units:expr;
        $($argument:expr => $parameter:ty),+ $(; $($comptime:expr),+)?
    ) => {{
        use cubecl::prelude::{AddressType, Client, ExecutionMode, KernelLauncher, KernelSettings, LaunchArg};
        let client: &Client = $client;
        let settings = KernelSettings::new($units.into(), ExecutionMode::Checked, AddressType::U32);
        let mut launcher = KernelLauncher::new(settings.clone());
        launcher.with_scope(|scope| {
            scope.device_properties(client.properties());
            $(scope.register_size::<$size>($value);)?
        });
        let kernel = <$kernel>::new(
            settings.clone(),
            client.properties_shared(),
            client.target_properties_shared(),
            $(<$parameter as LaunchArg>::register($argument, &mut launcher),)+
            $($value,)?
            $($($comptime,)+)?
        );
        launcher.launch($count, $crate::gpu::source_cache::Cached::new(kernel, settings, client), client);
    }};
}
pub(crate) use launch_cached;

/// A kernel that gives CubeCL its finished source. CubeCL asks for it once in a process.
pub(crate) struct Cached<K> {
    kernel: K,
    settings: KernelSettings,
    /// The device's properties, unless its kernels are not WGSL.
    properties: Option<Arc<DeviceProperties>>,
    entry: OnceLock<Entry>,
}

impl<K: CubeKernel> Cached<K> {
    pub(crate) fn new(kernel: K, settings: KernelSettings, client: &Client) -> Self {
        let properties = (client.name() == "wgpu<wgsl>").then(|| client.properties_shared());
        Self { kernel, settings, properties, entry: OnceLock::new() }
    }

    fn load_or_compile(&self, properties: &DeviceProperties) -> Entry {
        // CubeCL's own hash of an id leaves out which of the optional arguments are given.
        let name = format!("{:016x}.wgsl", hash((self.kernel.id().stable_format(), properties.checksum())));
        let file = FOLDER.as_ref().map(|folder| folder.join(name));
        file.as_deref().and_then(Entry::read).unwrap_or_else(|| {
            let definition = self.kernel.define();
            let entry_point = definition.settings.kernel_name.clone();
            let shader = WgslCompiler.compile(definition, &Default::default()).expect("our kernels compile");
            let entry = Entry { entry_point, source: shader.to_string() };
            if let Some(Err(error)) = file.map(|file| entry.write(&file)) {
                tracing::debug!("a kernel cannot be cached: {error}");
            }
            entry
        })
    }
}

impl<K: CubeKernel> KernelMetadata for Cached<K> {
    fn name(&self) -> &'static str {
        self.kernel.name()
    }

    fn id(&self) -> KernelId {
        self.kernel.id()
    }

    fn address_type(&self) -> ElemType {
        self.kernel.address_type()
    }
}

impl<K: CubeKernel> CubeKernel for Cached<K> {
    /// The source is made here, where CubeCL turns a panic into the launch's error.
    fn define(&self) -> KernelDefinition {
        let Some(properties) = &self.properties else { return self.kernel.define() };
        self.entry.get_or_init(|| self.load_or_compile(properties));
        let settings = self.settings.clone();
        KernelDefinition { body: Scope::root(settings.clone()), info: Info::default(), settings }
    }

    fn source(&self) -> Option<PrecompiledSource> {
        let Entry { entry_point, source } = self.entry.get()?;
        Some(PrecompiledSource { source: source.clone(), entrypoint_name: entry_point.clone(), lang: "wgsl" })
    }
}

/// Its file starts with a comment that holds a checksum and the entry point.
#[derive(Hash)]
struct Entry {
    entry_point: String,
    source: String,
}

impl Entry {
    fn header(&self) -> String {
        format!("// {:016x} {}", hash(self), self.entry_point)
    }

    /// A damaged file counts as a missing one.
    fn read(file: &Path) -> Option<Self> {
        let text = fs::read_to_string(file).ok()?;
        let (header, source) = text.split_once('\n')?;
        let entry = Self { entry_point: header.rsplit(' ').next()?.to_owned(), source: source.to_owned() };
        (entry.header() == header).then_some(entry)
    }

    fn write(&self, file: &Path) -> io::Result<()> {
        let folder = file.parent().expect("it is in the cache");
        fs::create_dir_all(folder)?;
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        write!(temporary, "{}\n{}", self.header(), self.source)?;
        Ok(temporary.persist(file).map(drop)?)
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn remove_old_builds(builds: &Path) -> io::Result<()> {
    for build in fs::read_dir(builds)? {
        let build = build?;
        if build.metadata()?.modified()?.elapsed().is_ok_and(|age| age > MAX_AGE) {
            fs::remove_dir_all(build.path())?;
        }
    }
    Ok(())
}
