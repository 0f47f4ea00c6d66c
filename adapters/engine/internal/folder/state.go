package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

const (
	// Host is the only address that the engine listens on.
	Host = "127.0.0.1"
	// Username is the ClickHouse user that clients connect as.
	Username = "stb"

	stateFile    = "state.json"
	stateVersion = 1
)

// State is what the folder remembers from one start to the next.
type State struct {
	Password string `json:"password"`
	TCPPort  int    `json:"tcp_port"`
	HTTPPort int    `json:"http_port"`
	// Serving is set from the moment the engine accepts connections until it
	// begins to stop. It is stale unless the folder is occupied.
	Serving *Process `json:"serving,omitempty"`
}

// Process identifies a serving engine.
type Process struct {
	PID int `json:"pid"`
	// Dir is where the engine believes its folder to be.
	Dir string `json:"dir"`
}

type storedState struct {
	Version int `json:"version"`
	State
}

// ReadState returns the folder's state, which is zero before the first start.
func (f Folder) ReadState() (State, error) {
	path := f.Path(stateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	}
	if err != nil {
		return State{}, fmt.Errorf("read the engine's state: %w", err)
	}
	var stored storedState
	err = json.Unmarshal(data, &stored)
	// The version comes first, since a newer one may give any field another type.
	if stored.Version > stateVersion {
		return State{}, fmt.Errorf("%s has format version %d, and this stb reads only version %d: upgrade stb",
			path, stored.Version, stateVersion)
	}
	if err != nil || !stored.valid() {
		return State{}, fmt.Errorf("%s is damaged: end any stb-engine process of this project and delete the file, which keeps the data", path)
	}
	return stored.State, nil
}

func (s storedState) valid() bool {
	return s.Version == stateVersion && s.Password != "" && (s.Serving == nil || s.Serving.PID > 0)
}

// WriteState replaces the state in one step, so readers need no lock.
func (f Folder) WriteState(state State) error {
	data, err := json.MarshalIndent(storedState{Version: stateVersion, State: state}, "", "  ")
	if err == nil {
		err = replace(f.Path(stateFile), append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("write the engine's state: %w", err)
	}
	return nil
}

func replace(path string, data []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
