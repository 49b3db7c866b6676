class Field {
public:
  explicit Field(int size);
  Field(int size, const double *from);
  Field(const Field &other);
  ~Field();
  int size() const;
  double &operator[](int i);
  double operator[](int i) const;

private:
  int count;
  double *values;
};

Field operator*(const Field &a, const Field &b);
void add_to(double *to, const Field &field);
