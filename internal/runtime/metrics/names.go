package metrics

// Every metric has the label pool, and then those listed with it. A label's
// values come from code or from the operator's settings, never from a run.
var (
	QueueWait = Histogram{
		def{"foray_queue_wait_seconds", "Time from queueing a task to its first delivery.", []string{"kind"}}, seconds,
	}
	Duration = Histogram{def{"foray_task_duration_seconds", "Length of a delivery.", []string{"kind"}}, seconds}
	Rounds   = Histogram{
		def{"foray_task_rounds", "Answers that an attempt got from chat models.", []string{"kind"}},
		[]float64{0, 1, 2, 3, 5, 8, 12, 15, 20, 30, 60},
	}

	Tasks = Counter{"foray_tasks_total", "Ended deliveries.", []string{"kind", "outcome"}}
	Stops = Counter{
		"foray_task_stops_total", "Attempts that a brake or a cap cut short.", []string{"kind", "reason"},
	}
	ToolCalls   = Counter{"foray_tool_calls_total", "Tool calls.", []string{"kind", "tool"}}
	ToolErrors  = Counter{"foray_tool_errors_total", "Tool calls that gave no answer.", []string{"kind", "tool"}}
	ModelCalls  = Counter{"foray_model_calls_total", "Chat and embedding calls.", []string{"kind", "model"}}
	ModelErrors = Counter{
		"foray_model_errors_total", "Chat and embedding calls that gave no answer.", []string{"kind", "model", "class"},
	}
	Tokens = Counter{"foray_tokens_total", "Tokens charged.", []string{"kind", "model", "type"}}
	Cost   = Counter{
		"foray_cost_dollars_total", "US dollars charged; paid tools have no model.", []string{"kind", "model"},
	}
	RunsEnded   = Counter{"foray_runs_ended_total", "Runs that ended.", []string{"status"}}
	StoreErrors = Counter{"foray_store_errors_total", "Operations on the logs and checks of the stores that failed.", nil}

	Slots     = Gauge{"foray_slots", "Tasks that this process can run at once.", []string{"kind"}}
	BusySlots = Gauge{"foray_slots_busy", "Tasks that this process is running.", []string{"kind"}}

	// Every orchestrator of a pool reports these alike.
	Backlog = Gauge{
		"foray_backlog_tasks", "Tasks that are held in plans, queued or in flight.", []string{"kind", "state"},
	}
	OldestWait = Gauge{
		"foray_oldest_wait_seconds", "Age of the oldest task that no worker has taken from its queue.", []string{"kind"},
	}
	Workers  = Gauge{"foray_workers", "Workers that have announced themselves lately.", []string{"kind"}}
	OpenRuns = Gauge{"foray_runs_open", "Runs that have not ended.", []string{"status"}}
	Quiet    = Gauge{
		"foray_run_quiet_seconds", "The longest that a run with tasks handed out has gone without progress.", nil,
	}
	BreakerOpen = Gauge{"foray_breaker_open_runs", "Runs that wait for a model whose breaker is open.", []string{"model"}}

	StoreWritable = Gauge{"foray_store_writable", "1 if a store takes writes, else 0.", []string{"store"}}
	StoreUsed     = Gauge{"foray_store_used_bytes", "What a store holds.", []string{"store"}}
	StoreLimit    = Gauge{"foray_store_limit_bytes", "What a store can hold, if that is known.", []string{"store"}}
)

var seconds = []float64{.01, .05, .25, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600}

// The outcomes of a delivery.
const (
	Done       = "done"
	Failed     = "failed"
	Deferred   = "deferred"
	HandedBack = "handed_back"
	Lost       = "lost"
	Revoked    = "revoked"
)
