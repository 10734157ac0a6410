package study

// DeliveryConfig is the part of the settings that says where runs may send.
type DeliveryConfig struct{}

func (c *DeliveryConfig) deliveryFields() []field { return nil }
