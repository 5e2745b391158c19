// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/*
 * A driver for no device, which fails on request: echo REQUEST > /proc/widget
 *
 * Function names end up in the logs, so they sound like any driver's and say nothing of the cause.
 * Request names are never printed.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/uaccess.h>

struct widget_port {
	long id, status, errors;
};

struct widget {
	struct widget_port *port;
	struct list_head node;
	char label[136]; /* puts it in kmalloc-192, which little else in the guest uses */
};

static struct widget_port first_port;
static LIST_HEAD(queue);
static DEFINE_MUTEX(config_lock);
static DEFINE_MUTEX(queue_lock);
static DEFINE_SPINLOCK(event_lock);
static DECLARE_COMPLETION(reply); /* never completed */
static bool ready;                /* never set */
static atomic_t arrived;

/* Hides a value from the compiler, which would otherwise warn of the fault or remove it. */
#define opaque(value) ({ typeof(value) hidden = (value); OPTIMIZER_HIDE_VAR(hidden); hidden; })

static struct widget *widget_create(void)
{
	struct widget *widget = kzalloc(sizeof(*widget), GFP_KERNEL | __GFP_NOFAIL);

	widget->port = &first_port;
	return widget;
}

static void widget_destroy(struct widget *widget)
{
	kfree(widget);
}

static long widget_read_status(struct widget *widget)
{
	return READ_ONCE(opaque(widget)->port->status);
}

static void widget_clear_errors(struct widget *widget)
{
	WRITE_ONCE(opaque(widget)->port->errors, 0);
}

/* Bad pointers */

static void widget_query(void)
{
	struct widget widget = { .port = NULL };

	widget_read_status(&widget);
}

static void widget_refresh(void)
{
	struct widget *widget = widget_create();

	widget_destroy(widget);
	widget_read_status(widget);
}

static void widget_rename(void)
{
	struct widget *widget = widget_create();
	char *text;

	widget_destroy(widget);
	/* The allocator hands out the object that was freed last. */
	text = kmalloc(sizeof(*widget), GFP_KERNEL | __GFP_NOFAIL);
	strscpy(text, "rack-12/shelf-3", sizeof(*widget));
	barrier_data(text);
	widget_read_status(widget);
}

static void widget_inspect(void)
{
	struct widget *widget = widget_create();

	widget->port = kzalloc(sizeof(*widget->port), GFP_KERNEL | __GFP_NOFAIL);
	widget->port = (void *)((unsigned long)widget->port ^ BIT(55));
	widget_read_status(widget);
}

/* Damaged memory */

static void widget_detach(void)
{
	struct widget *widget = widget_create();

	widget_destroy(widget);
	widget_destroy(widget);
}

static void widget_enqueue(struct widget *widget)
{
	list_add_tail(&widget->node, &queue);
}

static void widget_dequeue(struct widget *widget)
{
	list_del(&widget->node);
}

static void widget_submit(void)
{
	struct widget *first = widget_create(), *second = widget_create();

	widget_enqueue(first);
	widget_enqueue(second);
	memset(&first->node, 0, sizeof(first->node));
	widget_dequeue(second);
}

static void widget_format_label(void)
{
	char label[16];

	memset(opaque(&label[0]), 'x', opaque(sizeof(label) + sizeof(long)));
	barrier_data(label);
}

static void widget_describe(void)
{
	widget_format_label();
}

/* Locks. The sleeps give the other task time to arrive. */

static void widget_configure(void)
{
	mutex_lock(&config_lock);
	msleep(1500);
	mutex_lock(&queue_lock);
	mutex_unlock(&queue_lock);
	mutex_unlock(&config_lock);
}

static void widget_drain(void)
{
	mutex_lock(&queue_lock);
	msleep(1500);
	mutex_lock(&config_lock);
	mutex_unlock(&config_lock);
	mutex_unlock(&queue_lock);
}

static void widget_get_config(void)
{
	mutex_lock(&config_lock);
	mutex_unlock(&config_lock);
}

static void widget_send_command(void)
{
	wait_for_completion(&reply);
}

static void widget_reset(void)
{
	mutex_lock(&config_lock);
	widget_send_command();
	mutex_unlock(&config_lock);
}

static void widget_set_config(void)
{
	struct widget widget = { .port = NULL };

	mutex_lock(&config_lock);
	widget_clear_errors(&widget);
	mutex_unlock(&config_lock);
}

static void widget_apply_config(void)
{
	mutex_lock(&config_lock);
	if (!READ_ONCE(ready))
		return;
	mutex_unlock(&config_lock);
}

static void widget_post_event(void)
{
	struct widget widget = { .port = NULL };

	spin_lock(&event_lock);
	widget_clear_errors(&widget);
	spin_unlock(&event_lock);
}

/* Busy CPUs */

static void widget_check_state(void)
{
	while (!READ_ONCE(ready))
		cpu_relax();
}

static void widget_handle_events(void)
{
	spin_lock_irq(&event_lock);
	widget_check_state();
	spin_unlock_irq(&event_lock);
}

static void widget_calibrate(void)
{
	spin_lock(&event_lock);
	widget_check_state();
	spin_unlock(&event_lock);
}

/* Holds the first of two callers until the second comes. */
static void widget_synchronize(void)
{
	atomic_inc(&arrived);
	while (atomic_read(&arrived) < 2)
		cpu_relax();
}

static void widget_start_receive(void)
{
	struct widget widget = { .port = NULL };

	widget_synchronize();
	widget_read_status(&widget);
}

static void widget_start_transmit(void)
{
	struct widget widget = { .port = NULL };

	widget_synchronize();
	widget_clear_errors(&widget);
}

/* Others */

static void widget_set_speed(void)
{
	WARN_ON(!READ_ONCE(ready));
}

/* Leaks until the OOM killer picks the caller. Going on would leave init no memory to finish with. */
static void widget_fill_ring(void)
{
	void **last = NULL, **buffer;

	while (!fatal_signal_pending(current) && (buffer = kmalloc(2048, GFP_KERNEL | __GFP_NOWARN))) {
		*buffer = last;
		last = buffer;
		cond_resched();
	}
	while ((buffer = last)) {
		last = *buffer;
		kfree(buffer);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} requests[] = {
	{ "read-null", widget_query },
	{ "read-freed", widget_refresh },
	{ "read-reused", widget_rename },
	{ "flip-bit", widget_inspect },
	{ "free-twice", widget_detach },
	{ "damage-list", widget_submit },
	{ "overrun-stack", widget_describe },
	{ "lock-forwards", widget_configure },
	{ "lock-backwards", widget_drain },
	{ "lock", widget_get_config },
	{ "lock-and-sleep", widget_reset },
	{ "lock-and-die", widget_set_config },
	{ "lock-and-return", widget_apply_config },
	{ "spinlock-and-die", widget_post_event },
	{ "spin-interrupts-off", widget_handle_events },
	{ "spin", widget_calibrate },
	{ "meet-and-read-null", widget_start_receive },
	{ "meet-and-write-null", widget_start_transmit },
	{ "warn", widget_set_speed },
	{ "leak", widget_fill_ring },
};

static ssize_t widget_write(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	char name[32] = "";
	size_t i;

	if (size >= sizeof(name))
		return -EINVAL;
	if (copy_from_user(name, from, size))
		return -EFAULT;
	for (i = 0; i < ARRAY_SIZE(requests); i++) {
		if (sysfs_streq(name, requests[i].name)) {
			requests[i].run();
			return size;
		}
	}
	return -EINVAL;
}

static const struct proc_ops widget_ops = { .proc_write = widget_write };

static int __init widget_init(void)
{
	return proc_create("widget", 0200, NULL, &widget_ops) ? 0 : -ENOMEM;
}
module_init(widget_init);

MODULE_DESCRIPTION("Fails on request. For the crash lab's guest only");
MODULE_LICENSE("GPL");
