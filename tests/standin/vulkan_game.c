/* A Vulkan program that knows nothing of PART: vulkan_game [KEY=NUMBER]..., with the keys of `OPTIONS`. It
 * adds the line "<time> <window>" to the file VULKAN_GAME_LOG, if that is set, after each present. */
#define VK_USE_PLATFORM_XLIB_KHR
#include "base/clock.h"
#include "part.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

/* clang-format off */
#define OPTIONS(each)                                                                                        \
    each(frames) each(windows)  /* each is larger than the one before */                                     \
    each(side_px)               /* of the first */                                                           \
    each(cpu_s)                 /* before a frame's submission */                                            \
    each(gpu_s)                 /* inside its commands */                                                    \
    each(display_s)             /* until the semaphore that they wait for is signalled */                    \
    each(batches)               /* in each submission */                                                     \
    each(pause_s)               /* halfway through */                                                        \
    each(linger_s)              /* after the last frame */                                                   \
    each(resize_every)          /* frames */                                                                 \
    each(rounds)                /* of everything, each with a new instance */                                \
    each(fork_s)                /* the life of a child that is forked halfway through */                     \
    each(abandon)               /* destroys the device without waiting for a last batch */                   \
    each(submit2) each(libpart) /* from halfway through */
/* clang-format on */
#define OPTION_MEMBER(name) double name;
static struct {
    OPTIONS(OPTION_MEMBER)
} options = {.frames = 30, .windows = 1, .side_px = 32, .batches = 1, .rounds = 1};

enum { MAX_WINDOWS = 4, MAX_IMAGES = 8, MAX_BATCHES = 1024 };

typedef struct {
    Window window;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkImage images[MAX_IMAGES];
} view;

static struct {
    Display *display;
    VkInstance instance;
    VkPhysicalDevice card;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands, nothing;
    VkEvent finish;
    VkSemaphore acquired, drawn, shown;
    uint64_t shown_count;
    view views[MAX_WINDOWS];
} game;

#define CHECK(call) check((call) >= VK_SUCCESS, #call)
#define INFO(type, name, ...) (&(Vk##type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__})

static void check(bool succeeded, const char *what) {
    if (succeeded) return;
    fprintf(stderr, "vulkan_game: failed: %s\n", what);
    exit(1);
}

static void open_device(void) {
    const char *surfaces[] = {VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XLIB_SURFACE_EXTENSION_NAME};
    const char *swapchains = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    VkApplicationInfo *program = INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
    CHECK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = program,
                                .enabledExtensionCount = 2, .ppEnabledExtensionNames = surfaces),
                           NULL, &game.instance));
    CHECK(vkEnumeratePhysicalDevices(game.instance, &(uint32_t){1}, &game.card));
    void *newer =
        INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .synchronization2 = 1);
    void *features = INFO(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = newer,
                          .timelineSemaphore = 1);
    void *queue = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                       .pQueuePriorities = &(float){1});
    CHECK(vkCreateDevice(game.card,
                         INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features,
                              .queueCreateInfoCount = 1, .pQueueCreateInfos = queue,
                              .enabledExtensionCount = 1, .ppEnabledExtensionNames = &swapchains),
                         NULL, &game.device));
    vkGetDeviceQueue(game.device, 0, 0, &game.queue);
}

static void create_tools(void) {
    VkDevice device = game.device;
    CHECK(vkCreateCommandPool(device,
                              INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                                   .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
                              NULL, &game.pool));
    void *one = INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = game.pool,
                     .commandBufferCount = 1);
    CHECK(vkAllocateCommandBuffers(device, one, &game.commands));
    CHECK(vkAllocateCommandBuffers(device, one, &game.nothing));
    CHECK(vkBeginCommandBuffer(game.nothing, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
                                                  .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)));
    CHECK(vkEndCommandBuffer(game.nothing));
    CHECK(vkCreateEvent(device, INFO(EventCreateInfo, EVENT_CREATE_INFO), NULL, &game.finish));
    VkSemaphoreCreateInfo *semaphore = INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO);
    CHECK(vkCreateSemaphore(device, semaphore, NULL, &game.acquired));
    CHECK(vkCreateSemaphore(device, semaphore, NULL, &game.drawn));
    semaphore->pNext = INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO,
                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE);
    CHECK(vkCreateSemaphore(device, semaphore, NULL, &game.shown));
    game.shown_count = 0;
}

static void resize(view *shown, unsigned side_px) {
    XResizeWindow(game.display, shown->window, side_px, side_px);
    XSync(game.display, False);
    VkSurfaceCapabilitiesKHR surface;
    CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(game.card, shown->surface, &surface));
    VkSwapchainKHR old = shown->swapchain;
    CHECK(vkCreateSwapchainKHR(
        game.device,
        INFO(SwapchainCreateInfoKHR, SWAPCHAIN_CREATE_INFO_KHR, .surface = shown->surface,
             .minImageCount = surface.minImageCount, .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
             .imageExtent = surface.currentExtent, .imageArrayLayers = 1,
             .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .preTransform = surface.currentTransform,
             .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR, .presentMode = VK_PRESENT_MODE_FIFO_KHR,
             .oldSwapchain = old),
        NULL, &shown->swapchain));
    if (old) vkDestroySwapchainKHR(game.device, old, NULL);
    uint32_t count;
    CHECK(vkGetSwapchainImagesKHR(game.device, shown->swapchain, &count, NULL));
    check(count <= MAX_IMAGES, "too many images");
    CHECK(vkGetSwapchainImagesKHR(game.device, shown->swapchain, &count, shown->images));
}

static void open_view(view *shown, unsigned side_px) {
    *shown = (view){
        .window = XCreateSimpleWindow(game.display, DefaultRootWindow(game.display), 0, 0, 1, 1, 0, 0, 0)};
    XMapWindow(game.display, shown->window);
    CHECK(vkCreateXlibSurfaceKHR(game.instance,
                                 INFO(XlibSurfaceCreateInfoKHR, XLIB_SURFACE_CREATE_INFO_KHR,
                                      .dpy = game.display, .window = shown->window),
                                 NULL, &shown->surface));
    resize(shown, side_px);
}

/* The GPU's work is to wait for an event, so that it takes as long on any machine. */
static void record(VkImage image) {
    CHECK(vkBeginCommandBuffer(game.commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    if (options.gpu_s)
        vkCmdWaitEvents(game.commands, 1, &game.finish, VK_PIPELINE_STAGE_HOST_BIT, all, 0, NULL, 0, NULL, 0,
                        NULL);
    vkCmdPipelineBarrier(game.commands, all, all, 0, 0, NULL, 0, NULL, 1,
                         INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
                              .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, .image = image,
                              .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}));
    CHECK(vkEndCommandBuffer(game.commands));
}

static void submit(void) {
    const VkPipelineStageFlags stages[] = {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT};
    void *values =
        INFO(TimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, .waitSemaphoreValueCount = 2,
             .pWaitSemaphoreValues = (uint64_t[]){0, game.shown_count});
    static VkSubmitInfo batches[MAX_BATCHES];
    uint32_t count = (uint32_t)options.batches;
    for (uint32_t i = 0; i < count; i++)
        batches[i] =
            *INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &game.nothing);
    batches[count - 1] =
        *INFO(SubmitInfo, SUBMIT_INFO, .pNext = values, .waitSemaphoreCount = 2,
              .pWaitSemaphores = (VkSemaphore[]){game.acquired, game.shown}, .pWaitDstStageMask = stages,
              .commandBufferCount = 1, .pCommandBuffers = &game.commands, .signalSemaphoreCount = 1,
              .pSignalSemaphores = &game.drawn);
    CHECK(vkQueueSubmit(game.queue, count, batches, VK_NULL_HANDLE));
}

static void submit2(void) {
#define SEMAPHORE(...)                                                                                       \
    INFO(SemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO, .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,      \
         __VA_ARGS__)
    VkSemaphoreSubmitInfo waits[] = {*SEMAPHORE(.semaphore = game.acquired),
                                     *SEMAPHORE(.semaphore = game.shown, .value = game.shown_count)};
    void *commands =
        INFO(CommandBufferSubmitInfo, COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = game.commands);
    CHECK(vkQueueSubmit2(game.queue, 1,
                         INFO(SubmitInfo2, SUBMIT_INFO_2, .waitSemaphoreInfoCount = 2,
                              .pWaitSemaphoreInfos = waits, .commandBufferInfoCount = 1,
                              .pCommandBufferInfos = commands, .signalSemaphoreInfoCount = 1,
                              .pSignalSemaphoreInfos = SEMAPHORE(.semaphore = game.drawn)),
                         VK_NULL_HANDLE));
}

static void draw(const view *shown) {
    uint32_t image;
    CHECK(vkAcquireNextImageKHR(game.device, shown->swapchain, UINT64_MAX, game.acquired, VK_NULL_HANDLE,
                                &image));
    clock_sleep(options.cpu_s);
    record(shown->images[image]);
    CHECK(vkResetEvent(game.device, game.finish));
    game.shown_count++;
    (options.submit2 ? submit2 : submit)();
    clock_sleep(options.display_s);
    CHECK(vkSignalSemaphore(game.device, INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO,
                                              .semaphore = game.shown, .value = game.shown_count)));
    clock_sleep(options.gpu_s);
    if (options.gpu_s) CHECK(vkSetEvent(game.device, game.finish));
    CHECK(vkQueuePresentKHR(game.queue, INFO(PresentInfoKHR, PRESENT_INFO_KHR, .waitSemaphoreCount = 1,
                                             .pWaitSemaphores = &game.drawn, .swapchainCount = 1,
                                             .pSwapchains = &shown->swapchain, .pImageIndices = &image)));
    CHECK(vkQueueWaitIdle(game.queue));
}

static void close_all(void) {
    for (const view *shown = game.views; shown < game.views + (int)options.windows; shown++) {
        vkDestroySwapchainKHR(game.device, shown->swapchain, NULL);
        vkDestroySurfaceKHR(game.instance, shown->surface, NULL);
    }
    vkDestroySemaphore(game.device, game.acquired, NULL);
    vkDestroySemaphore(game.device, game.drawn, NULL);
    vkDestroySemaphore(game.device, game.shown, NULL);
    vkDestroyEvent(game.device, game.finish, NULL);
    if (options.abandon)
        CHECK(vkQueueSubmit(
            game.queue, 1,
            INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &game.nothing),
            VK_NULL_HANDLE));
    else
        vkDestroyCommandPool(game.device, game.pool, NULL);
    vkDestroyDevice(game.device, NULL);
    vkDestroyInstance(game.instance, NULL);
}

static void play(FILE *log) {
    part_client *part = NULL;
    for (int frame = 0; frame < options.frames; frame++) {
        bool halfway = frame == (int)options.frames / 2;
        if (halfway) clock_sleep(options.pause_s);
        if (halfway && options.fork_s && fork() == 0) {
            clock_sleep(options.fork_s);
            _exit(0);
        }
        if (halfway && options.libpart) check((part = part_connect()), "part_connect");
        if (options.resize_every && frame % (int)options.resize_every == 0)
            resize(game.views, 32 + frame % 7);
        part_frame_begin(part);
        for (int i = 0; i < options.windows; i++) {
            draw(&game.views[i]);
            if (log) fprintf(log, "%.6f %d\n", clock_now_s(), i);
        }
        part_frame_end(part);
    }
    part_disconnect(part);
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
#define READ(name)                                                                                           \
    if (strncmp(words[i], #name "=", sizeof #name) == 0) options.name = strtod(words[i] + sizeof #name, NULL);
        OPTIONS(READ)
    }
    const char *path = getenv("VULKAN_GAME_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) setlinebuf(log);
    check((game.display = XOpenDisplay(NULL)), "XOpenDisplay");
    for (int round = 0; round < options.rounds; round++) {
        open_device();
        create_tools();
        for (int i = 0; i < options.windows; i++) open_view(&game.views[i], (unsigned)options.side_px << i);
        play(log);
        clock_sleep(options.linger_s);
        close_all();
    }
    if (log) fclose(log);
    return 0;
}
