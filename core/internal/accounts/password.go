package accounts

import (
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/argon2"

	"github.com/streambuild/stb/ports/fault"
)

// The second of RFC 9106's recommended settings for argon2id.
const (
	hashPasses    = 3
	hashMemoryKiB = 64 << 10
	hashLanes     = 4
	saltBytes     = 16
	hashBytes     = 32
)

// maxPasswordBytes is the length of the longest password.
const maxPasswordBytes = 1024

// hashPassword returns a hash in the PHC string format, which names its own settings.
func hashPassword(password string, random io.Reader) (string, error) {
	if len(password) > maxPasswordBytes {
		return "", fault.New(fault.Invalid, "a password may have at most %d bytes", maxPasswordBytes)
	}
	salt := make([]byte, saltBytes)
	if _, err := io.ReadFull(random, salt); err != nil {
		return "", fmt.Errorf("make a salt: %w", err)
	}
	hash := argon2.IDKey([]byte(password), salt, hashPasses, hashMemoryKiB, hashLanes, hashBytes)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s", argon2.Version, hashMemoryKiB, hashPasses, hashLanes, encode(salt), encode(hash)), nil
}

// verifyPassword takes as long without a hash as with one, so that its time does not tell who has an account.
func verifyPassword(password, encoded string) bool {
	var memory, passes uint32 = hashMemoryKiB, hashPasses
	var lanes uint8 = hashLanes
	var salt, want []byte
	if fields := strings.Split(encoded, "$"); len(fields) == 6 {
		// What cannot be read leaves a hash that nothing matches.
		_, _ = fmt.Sscanf(fields[3], "m=%d,t=%d,p=%d", &memory, &passes, &lanes)
		salt, _ = base64.RawStdEncoding.DecodeString(fields[4])
		want, _ = base64.RawStdEncoding.DecodeString(fields[5])
	}
	return subtle.ConstantTimeCompare(argon2.IDKey([]byte(password), salt, max(1, passes), memory, max(1, lanes), hashBytes), want) == 1
}
