// Package parcels is a small gRPC service with three faults that its tests do not notice.
package parcels

import pb "example.com/parcels/parcelspb"

// A Parcel goes to a locker if it has one, and otherwise to its street.
type Parcel struct {
	ID      string
	Grams   int
	Labels  []string
	Fragile bool
	Street  string
	Locker  int
}

func ToProto(parcel Parcel) *pb.Parcel {
	message := &pb.Parcel{
		Id:     parcel.ID,
		Grams:  int32(parcel.Grams),
		Labels: parcel.Labels,
	}
	if parcel.Locker != 0 {
		message.Destination = &pb.Parcel_Locker{Locker: int32(parcel.Locker)}
	} else {
		message.Destination = &pb.Parcel_Street{Street: parcel.Street}
	}
	return message
}

func FromProto(message *pb.Parcel) Parcel {
	return Parcel{
		ID:      message.GetId(),
		Grams:   int(message.GetGrams()),
		Labels:  message.GetLabels(),
		Fragile: message.GetFragile(),
		Street:  message.GetStreet(),
		Locker:  int(message.GetLocker()),
	}
}
