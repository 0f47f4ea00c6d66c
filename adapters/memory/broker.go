package memory

import (
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// The engine of a consumer, and the settings that decide what it reads.
const (
	kafkaEngine    = "Kafka"
	settingBrokers = "kafka_broker_list"
	settingTopic   = "kafka_topic_list"
	settingGroup   = "kafka_group_name"
)

// groupPartition is what an offset is committed for.
type groupPartition struct {
	group, topic string
	partition    int
}

// CreateTopic makes sure that a topic exists, with at least so many partitions.
func (w *World) CreateTopic(topic string, partitions int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.growTopic(topic, partitions)
}

// Produce appends messages to their partitions, which must not be negative and
// are created if need be. It returns them with their offsets, and with the
// clock's time where they had none. They land at once through each consumer
// that has a feed and is neither paused nor in a cycle, and else wait.
func (w *World) Produce(topic string, messages ...Row) []Row {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.produced)
	w.produced = make(chan struct{})
	now := w.tick()
	produced := make([]Row, len(messages))
	for i, message := range messages {
		w.growTopic(topic, int(message.Partition)+1)
		log := &w.topics[topic][message.Partition]
		message.Offset = int64(len(*log))
		if message.Time.IsZero() {
			message.Time = now
		}
		*log = append(*log, message)
		produced[i] = message
	}
	w.runConsumers()
	return produced
}

// BeginCycle starts a consumer's cycle: an anonymous insert that chooses its
// feeds now, and lands all that has been produced by the time it finishes. If
// a cycle is running, that is the one returned. A consumer that is missing,
// paused or without a feed gives an insert that does nothing.
func (w *World) BeginCycle(consumer warehouse.Name) *Insert {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := w.relations[consumer]
	if found == nil || !w.consuming(found) {
		return &Insert{world: w}
	}
	if running := w.cycleOf(found); running != nil {
		return running
	}
	return w.beginCycle(found)
}

func (w *World) growTopic(topic string, partitions int) {
	missing := max(max(partitions, 1)-len(w.topics[topic]), 0)
	w.topics[topic] = append(w.topics[topic], make([][]Row, missing)...)
}

func (w *World) consuming(r *relation) bool {
	return r.Kind == warehouse.KindConsumer && !r.paused && len(w.feedsOf(r.Name)) > 0
}

func (w *World) beginCycle(consumer *relation) *Insert {
	cycle := w.begin(consumer.Name, nil)
	cycle.consumer, cycle.anonymous = consumer, true
	return cycle
}

func (w *World) cycleOf(consumer *relation) *Insert {
	for _, insert := range w.pending {
		if insert.consumer == consumer {
			return insert
		}
	}
	return nil
}

func (w *World) finishCycle(consumer *relation) {
	w.finish(func(insert *Insert) bool { return insert.consumer == consumer })
}

// runConsumers lands the waiting messages that can land. Those of a cycle that
// fails stay uncommitted, and are tried again the next time.
func (w *World) runConsumers() {
	for _, consumer := range w.matching(w.consuming) {
		if w.cycleOf(consumer) == nil && len(w.waiting(consumer)) > 0 {
			w.beginCycle(consumer)
			w.finishCycle(consumer)
		}
	}
}

// waiting returns the messages that the consumer's group has not committed.
func (w *World) waiting(consumer *relation) []Row {
	var messages []Row
	for partition, log := range w.topics[consumer.setting(settingTopic)] {
		messages = append(messages, log[w.committed[consumer.reading(partition)]:]...)
	}
	return messages
}

// consume returns the waiting messages and commits them.
func (w *World) consume(consumer *relation) []Row {
	messages := w.waiting(consumer)
	for _, message := range messages {
		w.committed[consumer.reading(int(message.Partition))] = message.Offset + 1
	}
	return messages
}

func (w *World) pause(op warehouse.Pause) error {
	if !w.server.CanPause {
		return fault.New(fault.Unsupported, "this server cannot pause a consumer")
	}
	consumer, err := w.find(op.Consumer)
	if err != nil {
		return err
	}
	mark := warehouse.Mark{Format: warehouse.MarkFormat, Role: warehouse.RolePause, Subject: op.Consumer.Name}
	record := plainTable(op.Record)
	record.Mark = &mark
	if err := w.create(record); err != nil {
		return err
	}
	consumer.paused = true
	w.finishCycle(consumer)
	return nil
}

func (w *World) resume(op warehouse.Resume) {
	if consumer := w.relations[op.Consumer]; consumer != nil {
		consumer.paused = false
	}
	w.remove(op.Record)
}

func (r *relation) reading(partition int) groupPartition {
	return groupPartition{r.setting(settingGroup), r.setting(settingTopic), partition}
}

func (r *relation) setting(name string) string {
	for _, setting := range r.Settings {
		if setting.Name == name {
			return setting.Value
		}
	}
	return ""
}
