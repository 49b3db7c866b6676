#include "field.h"

Field::Field(int size) : count(size), values(new double[size]()) {}

Field::Field(int size, const double *from) : Field(size) {
  for (int i = 0; i < count; i++) values[i] = from[i];
}

Field::Field(const Field &other) : Field(other.count, other.values) {}

Field::~Field() { delete[] values; }

int Field::size() const { return count; }

double &Field::operator[](int i) { return values[i]; }

double Field::operator[](int i) const { return values[i]; }

Field operator*(const Field &a, const Field &b) {
  Field product(a);
  for (int i = 0; i < a.size(); i++) product[i] *= b[i];
  return product;
}

void add_to(double *to, const Field &field) {
  for (int i = 0; i < field.size(); i++) to[i] += field[i];
}
