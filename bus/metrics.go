package bus

import (
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
)

// Metrics returns the meter provider of everything on this bus.
func (b *Bus) Metrics() metric.MeterProvider {
	if b.cfg.Metrics == nil {
		return noop.NewMeterProvider()
	}
	return b.cfg.Metrics
}
