//! Choosing an adapter, and catching its errors.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use wgpu::util::DeviceExt;
use wgpu::{DeviceType, ErrorFilter};

use crate::RenderError;

const MAX_STAGED_BYTES: usize = 4 << 20;

pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) info: wgpu::AdapterInfo,
    is_cpu: bool,
    /// The first error outside a `Guard`, or the loss of the device.
    fault: Arc<OnceLock<String>>,
    /// Bytes in staging buffers that have not been submitted.
    staged: AtomicUsize,
}

/// Which adapters may be used.
#[derive(Debug, Clone, Copy, Default)]
pub struct AdapterChoice {
    pub requires_gpu: bool,
    /// Its place in [`list_adapters`].
    pub number: Option<usize>,
    /// Whether to draw as suits a CPU, whatever the adapter's own kind.
    pub tunes_for_cpu: Option<bool>,
}

/// Best first.
fn adapters() -> Vec<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

/// Its name, kind and driver.
pub(crate) fn describe(info: &wgpu::AdapterInfo) -> String {
    let wgpu::AdapterInfo { name, device_type, backend, driver_info, .. } = info;
    format!("{name} ({device_type:?}, {backend:?}, {driver_info})")
}

pub fn list_adapters() -> Vec<String> {
    adapters().iter().map(|adapter| describe(&adapter.get_info())).collect()
}

impl Gpu {
    /// The best adapter that gives a device.
    pub(crate) fn open(
        AdapterChoice { requires_gpu, number, tunes_for_cpu }: AdapterChoice,
    ) -> Result<Self, RenderError> {
        let mut found = adapters();
        if let Some(number) = number {
            found = vec![found.get(number).cloned().ok_or(RenderError::NoSuchAdapter { number, count: found.len() })?];
        }
        let usable =
            found.into_iter().filter(|adapter| !requires_gpu || adapter.get_info().device_type != DeviceType::Cpu);
        let mut attempts = usable.map(|adapter| Self::on(&adapter, tunes_for_cpu));
        let first = attempts.next().ok_or(if requires_gpu { RenderError::NoGpu } else { RenderError::NoAdapter })?;
        first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
    }

    fn on(adapter: &wgpu::Adapter, tunes_for_cpu: Option<bool>) -> Result<Self, RenderError> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features()
                & (crate::pacing::FEATURES
                    | crate::scatter::FEATURES
                    | wgpu::Features::DEPTH32FLOAT_STENCIL8
                    | wgpu::Features::POLYGON_MODE_LINE
                    | wgpu::Features::TEXTURE_COMPRESSION_BC),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(RenderError::gpu)?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(format!("device lost: {message}")));
        let info = adapter.get_info();
        let is_cpu = tunes_for_cpu.unwrap_or(info.device_type == DeviceType::Cpu);
        Ok(Self { device, queue, info, is_cpu, fault, staged: AtomicUsize::new(0) })
    }

    /// Where the "GPU" is the CPU, some cheap things are dear.
    pub(crate) fn is_cpu(&self) -> bool {
        self.is_cpu
    }

    /// Call before each upload. A view's content would otherwise all be in staging buffers at once, and the
    /// allocator keeps its high-water mark.
    pub(crate) fn stage(&self, bytes: usize) {
        if self.staged.fetch_add(bytes, Relaxed) > MAX_STAGED_BYTES {
            self.staged.store(bytes, Relaxed);
            let submission_index = self.queue.submit([]);
            // A real GPU's staging memory is apart from its textures, so there it is not worth a wait.
            let wait = wgpu::PollType::Wait { submission_index, timeout: None };
            let _ = self.device.poll(if self.is_cpu() { wait } else { wgpu::PollType::Poll });
        }
    }

    pub(crate) fn buffer(&self, usage: wgpu::BufferUsages, contents: &[impl bytemuck::Pod]) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(contents);
        self.stage(contents.len());
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    /// Starts catching errors on this thread.
    pub(crate) fn guard(&self) -> Guard {
        let scopes = [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory];
        let [outer, middle, inner] = scopes.map(|filter| self.device.push_error_scope(filter));
        Guard { innermost_first: [inner, middle, outer], fault: self.fault.clone() }
    }
}

pub(crate) struct Guard {
    innermost_first: [wgpu::ErrorScopeGuard; 3],
    fault: Arc<OnceLock<String>>,
}

impl Guard {
    pub(crate) fn check(self) -> Result<(), RenderError> {
        let caught = self.innermost_first.map(|scope| pollster::block_on(scope.pop()));
        let first = caught.into_iter().flatten().next().map(|error| error.to_string());
        first.or_else(|| self.fault.get().cloned()).map_or(Ok(()), |cause| Err(RenderError::Gpu(cause)))
    }
}
